package io.jmpi.mtl.ofi;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.ofi.FabricTransfer;
import io.jmpi.btl.ofi.Lane;
import io.jmpi.btl.ofi.Route;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.ProtocolException;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.RndvTable;
import io.jmpi.mtl.RndvTransfer;
import io.jmpi.ofi.mr.Registration;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The receiving side of {@link RdmaRndv} from one peer. Each lane reads its stripes in the order of their offers. */
final class RdmaReceivers {
    private static final int MAX_READS_PER_LANE = 8;

    private final RdmaRndv protocol;
    private final Peer peer;
    private final RndvTable table;
    private final @Nullable LaneQueue[] queues;
    private final ArrayDeque<Receiver> spareReceivers = new ArrayDeque<>(0);
    private final ArrayDeque<Stripe> spareStripes = new ArrayDeque<>(0);
    private final ArrayDeque<Read> spareReads = new ArrayDeque<>(0);

    enum State {
        /** It reads what the RTS has offered, but the sender may have withdrawn that. */
        UNCONFIRMED,
        CONFIRMED,
        /** The send has failed, and only the reads that are under way are awaited. */
        ABORTED
    }

    RdmaReceivers(RdmaRndv protocol, Peer peer, RndvTable table) {
        this.protocol = protocol;
        this.peer = peer;
        this.table = table;
        this.queues = new LaneQueue[protocol.route.laneCount()];
    }

    void accept(Receive receive, boolean senderStages) {
        Receiver receiver = spareReceivers.isEmpty() ? new Receiver() : spareReceivers.pop();
        receiver.begin(receive, State.UNCONFIRMED);
        receiver.senderStages = senderStages;
        receiver.stages = false;
        receiver.readFailure = null;
        receiver.probing = FabricRndv.mustProbe(receive);
        table.reply(RdmaRndv.CTS, receive, receive.transferLength(), 0, 0);
        if (receiver.probing) {
            protocol.probe(receive, receiver::onProbed);
        }
    }

    private LaneQueue queueOf(Lane lane) {
        LaneQueue queue = queues[lane.index];
        if (queue == null) {
            queue = new LaneQueue(lane);
            queues[lane.index] = queue;
        }
        return queue;
    }

    /** Its {@link #position} is the end of the last stripe that has been offered. */
    final class Receiver extends RndvTransfer<Receive, State> {
        private final ArrayDeque<Stripe> awaitingProbe = new ArrayDeque<>(0);
        private boolean senderStages;

        /** Whether the buffer has turned out not to be registered, so that this is not tried for each read. */
        private boolean stages;

        private boolean probing;
        private int openStripes;
        private @Nullable String readFailure;

        /** A receive that is shorter than its message ignores what lies beyond its end. */
        void addStripe(long lengthAndLane, long remoteAddress, long key) {
            long length = Math.min(lengthAndLane >>> Route.LANE_BITS, remaining());
            if (length == 0) {
                return;
            }
            LaneQueue queue = queueOf(protocol.laneIn(lengthAndLane));
            Stripe stripe = spareStripes.isEmpty() ? new Stripe(this, queue) : spareStripes.pop();
            stripe.receiver = this;
            stripe.queue = queue;
            stripe.start = position;
            stripe.next = position;
            position += length;
            stripe.end = position;
            stripe.remoteAddress = remoteAddress;
            stripe.key = key;
            openStripes++;
            if (probing) {
                awaitingProbe.add(stripe);
            } else {
                queue.add(stripe);
            }
        }

        void onOffer(long lengthAndLane, long remoteAddress, long key) {
            if (state() != State.CONFIRMED) {
                move(State.UNCONFIRMED, State.CONFIRMED);
            }
            ProtocolException.checkRange("the length of a stripe", lengthAndLane >>> Route.LANE_BITS, 0, remaining());
            addStripe(lengthAndLane, remoteAddress, key);
            settle();
        }

        void onAbort() {
            move(state(), State.ABORTED);
            operation().fault(CompletionStatus.TRANSFER_FAILED);
            settle();
        }

        @Override
        protected void onEnded() {
            // One that was cut short is still named by its stripes.
            if (openStripes == 0 && !probing) {
                spareReceivers.push(this);
            }
        }

        private void onProbed() {
            if (peer.isConnected()) {
                probing = false;
                while (!awaitingProbe.isEmpty()) {
                    Stripe stripe = awaitingProbe.remove();
                    stripe.queue.add(stripe);
                }
                settle();
            }
        }

        /** Registers the part of the buffer that one read fills, or returns null if that is to be staged. */
        private @Nullable Registration tryRegister(Lane lane, long at, long count) {
            Receive receive = operation();
            long total = senderStages ? count : receive.transferLength();
            Registration registration = stages ? null : RegisteredTransfer.register(receive, lane, at, count, total);
            stages = registration == null;
            receive.setMethod(RegisteredTransfer.methodOf(receive, lane, registration));
            return registration;
        }

        private void onStripeRead(Stripe stripe) {
            openStripes--;
            if (remaining() > 0 && state() != State.ABORTED) {
                table.reply(RdmaRndv.RELEASE, operation(), stripe.start, 0, 0);
            }
            spareStripes.push(stripe);
        }

        /** Ends the receive if it can. A read may fail because its send was withdrawn, so that awaits the verdict. */
        private void settle() {
            boolean confirmed = state() == State.CONFIRMED;
            if (confirmed && readFailure != null) {
                protocol.channel.breakDown(readFailure);
            } else if (openStripes == 0 && !probing && (confirmed ? remaining() == 0 : state() == State.ABORTED)) {
                table.reply(RdmaRndv.FIN, operation(), 0, 0, 0);
                table.finish(operation());
            }
        }
    }

    /** Offered bytes, from {@code start} to {@code end}, of which those before {@code next} have been asked for. */
    private static final class Stripe {
        Receiver receiver;
        LaneQueue queue;
        long start;
        long next;
        long end;
        long remoteAddress;
        long key;
        int openReads;

        Stripe(Receiver receiver, LaneQueue queue) {
            this.receiver = receiver;
            this.queue = queue;
        }
    }

    private final class LaneQueue {
        private final Lane lane;
        private final ArrayDeque<Stripe> stripes = new ArrayDeque<>(0);
        private int openReads;

        LaneQueue(Lane lane) {
            this.lane = lane;
        }

        void add(Stripe stripe) {
            stripes.add(stripe);
            startReads();
        }

        /** No receive ends here, since each stripe that leaves the queue has a read under way. */
        void startReads() {
            while (openReads < MAX_READS_PER_LANE && !stripes.isEmpty()) {
                Stripe stripe = stripes.element();
                openReads++;
                (spareReads.isEmpty() ? new Read(stripe) : spareReads.pop()).start(stripe);
                if (stripe.next == stripe.end) {
                    stripes.remove();
                }
            }
        }
    }

    private final class Read extends FabricTransfer {
        private Stripe stripe;
        private long at;
        private long length;

        Read(Stripe stripe) {
            super(protocol.channel);
            this.stripe = stripe;
        }

        void start(Stripe of) {
            stripe = of;
            at = of.next;
            length = Math.min(of.end - at, FabricRndv.MAX_CHUNK);
            moveTo(of.queue.lane);
            Receive receive = of.receiver.operation();
            Registration registration = of.receiver.tryRegister(of.queue.lane, at, length);
            long buffer;
            if (registration == null) {
                length = Math.min(length, STAGING_BYTES);
                buffer = staging(receive.memory());
            } else {
                use(registration);
                registration.release();
                buffer = RegisteredTransfer.registeredAddress(receive, at);
            }
            // Once the payload is known to be void, the rest of the stripe is not worth reading.
            boolean isVoid = of.receiver.state() == State.ABORTED || of.receiver.readFailure != null;
            of.next = isVoid ? of.end : at + length;
            of.openReads++;
            read(buffer, length, of.remoteAddress + at - of.start, of.key);
        }

        @Override
        protected void onEnded(long ignored) {
            Receive receive = stripe.receiver.operation();
            if (!usesProgramsMemory() && receive.isOnDevice()) {
                peer.deviceCopies().start(receive, at, staging(receive.memory()), length, this::onStored);
                return;
            }
            if (!usesProgramsMemory()) {
                receive.land(staging(receive.memory()), at, length);
            }
            onStored();
        }

        @Override
        protected void onFailed(String cause) {
            stripe.receiver.readFailure = cause;
            onStored();
        }

        private void onStored() {
            releaseBuffers();
            if (!peer.isConnected()) {
                return;
            }
            Receiver receiver = stripe.receiver;
            LaneQueue queue = stripe.queue;
            if (--stripe.openReads == 0 && stripe.next == stripe.end) {
                receiver.onStripeRead(stripe);
            }
            spareReads.push(this);
            queue.openReads--;
            receiver.settle();
            queue.startReads();
        }
    }
}
