package io.jmpi.mtl.ofi;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.btl.memory.StagingPool;
import io.jmpi.btl.ofi.Lane;
import io.jmpi.btl.ofi.Route;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.ProtocolException;
import io.jmpi.mtl.RndvTable;
import io.jmpi.mtl.Send;
import io.jmpi.ofi.mr.Registration;
import io.jmpi.sys.NativeMemory;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The sending side of {@link RdmaRndv} towards one peer. */
final class RdmaSenders {
    private static final int MAX_STAGED_PER_SEND = 8;
    private static final int MAX_STAGED_PER_PEER = 32;

    /** A send may stay unmatched for ever, so a rank stages only this many stripes before their CTS. */
    private static final int MAX_STAGED_IN_RTS = 32;

    private final RdmaRndv protocol;
    private final Route route;
    private final Peer peer;
    private final RndvTable table;
    private final AtomicInteger stagedInRts;
    private final ArrayDeque<Sender> staging = new ArrayDeque<>(0);
    private final ArrayDeque<Sender> spareSenders = new ArrayDeque<>(0);
    private final ArrayDeque<Stripe> spareStripes = new ArrayDeque<>(0);
    private @Nullable Sender advertised;
    private int stagedAfterCts;

    enum State {
        AWAITING_CTS,
        /** It is in the queue of those that may stage another stripe. */
        STAGING,
        /** It has as many staged stripes as one send may have. */
        AT_LIMIT,
        /** The buffer is confined to a thread that is not polling. */
        AWAITING_OWNER,
        /** It has offered its last stripe, or will when the device has copied it. */
        AWAITING_FIN,
        ABORTED
    }

    RdmaSenders(RdmaRndv protocol, Peer peer, RndvTable table, AtomicInteger stagedInRts) {
        this.protocol = protocol;
        this.route = protocol.route;
        this.peer = peer;
        this.table = table;
        this.stagedInRts = stagedInRts;
    }

    /** Prepares the stripes for a send's RTS, and returns its descriptor. */
    long advertise(Send send) {
        Sender sender = spareSenders.isEmpty() ? new Sender() : spareSenders.pop();
        sender.begin(send, State.AWAITING_CTS);
        advertised = sender;
        if (sender.tryRegister()) {
            return RdmaRndv.REGISTERED;
        }
        if (stagedInRts.get() < MAX_STAGED_IN_RTS && !send.isOnDevice() && send.canTouchMemory()) {
            sender.stageForRts();
        }
        return RdmaRndv.STAGED;
    }

    /** Writes the stripes of the send that was advertised last, and returns how many bytes that took. */
    int putStripes(long address) {
        List<Stripe> stripes = Objects.requireNonNull(advertised).stripes;
        for (int i = 0; i < stripes.size(); i++) {
            Stripe stripe = stripes.get(i);
            long at = address + (long) i * RdmaRndv.STRIPE_BYTES;
            NativeMemory.putLong(at, RdmaRndv.lengthAndLane(stripe.length, stripe.lane));
            NativeMemory.putLong(at + Long.BYTES, stripe.remoteAddress);
            NativeMemory.putLong(at + 2 * Long.BYTES, stripe.key);
        }
        return stripes.size() * RdmaRndv.STRIPE_BYTES;
    }

    /** Stages stripes as far as the limits allow. A send that is at its own limit lets the next one go ahead. */
    private void stageMore() {
        while (stagedAfterCts < MAX_STAGED_PER_PEER && !staging.isEmpty() && peer.isConnected()) {
            staging.element().stageNext();
        }
    }

    /** Its {@link #position} is the end of the last stripe that it has made. */
    final class Sender extends RegisteredTransfer<Send, State> {
        /** Those that the receiver may still read. */
        private final List<Stripe> stripes = new ArrayList<>();

        void onCts() {
            Send send = operation();
            position = Math.min(position, send.transferLength());
            move(State.AWAITING_CTS, remaining() == 0 ? State.AWAITING_FIN : State.STAGING);
            protocol.channel.beginServing();
            // As on every other route, a send fails if its arena was closed before the receive, even if it is all
            // staged.
            if (!send.isStable() && !send.isOnDevice() && !send.memory().isAlive()) {
                send.fault(CompletionStatus.BUFFER_FREED);
            }
            if (send.hasFault()) {
                abort();
                return;
            }
            Lane first = stripes.isEmpty() ? route.lane(0) : stripes.getFirst().lane;
            send.setMethod(methodOf(send, first, registration(first)));
            for (int i = 0; i < stripes.size(); i++) {
                Stripe stripe = stripes.get(i);
                stripe.lane.countServed(Math.clamp(position - stripe.start, 0, stripe.length));
            }
            if (state() == State.AWAITING_FIN) {
                table.reply(RdmaRndv.OFFER, send, 0, 0, 0);
            } else {
                staging.add(this);
                stageMore();
            }
        }

        void onRelease(long start) {
            int index = 0;
            while (index < stripes.size() && (stripes.get(index).start != start || stripes.get(index).copying)) {
                index++;
            }
            if (index == stripes.size()) {
                throw new ProtocolException("it released byte " + start + " of " + this + ", where no stripe starts");
            }
            stripes.remove(index).recycle();
            if (state() == State.AT_LIMIT) {
                move(State.AT_LIMIT, State.STAGING);
                staging.addFirst(this);
            }
            stageMore();
        }

        void onFin() {
            if (state() != State.ABORTED) {
                expect(State.AWAITING_FIN);
            }
            table.finish(operation());
            stageMore();
        }

        @Override
        protected void onEnded() {
            if (state() != State.AWAITING_CTS) {
                protocol.channel.endServing();
            }
            while (!stripes.isEmpty()) {
                stripes.removeLast().recycle();
            }
            // One that was cut short may still be in the queue, or in its owner's.
            if (state() == State.AWAITING_CTS || state() == State.AWAITING_FIN || state() == State.ABORTED) {
                spareSenders.push(this);
            }
        }

        /** Registers each stripe of the program's buffer on its own lane. */
        private boolean tryRegister() {
            Send send = operation();
            long stripeLength = route.stripeLength(send.length());
            while (position < send.length()) {
                Lane lane = route.nextLane();
                long length = Math.min(stripeLength, send.length() - position);
                Registration registration = register(send, lane, position, length, send.length());
                if (!keep(lane, registration)) {
                    route.undoNextLane();
                    while (!stripes.isEmpty()) {
                        stripes.removeLast().recycle();
                    }
                    position = 0;
                    return false;
                }
                addStripe(lane, length)
                        .locate(Objects.requireNonNull(registration), registeredAddress(send, position - length));
            }
            return true;
        }

        private void stageForRts() {
            Stripe stripe = addStagedStripe(operation().length());
            stripe.inRts = true;
            stagedInRts.incrementAndGet();
            operation().read(0, stripe.stagingAddress(), stripe.length);
        }

        /** Takes the next step of the first sender in the queue. */
        private void stageNext() {
            Send send = operation();
            if (!send.canTouchMemory()) {
                leaveQueue(State.AWAITING_OWNER);
                send.leaveToOwner(peer.pendingWork(), this::onOwnerPolls);
                return;
            }
            Stripe stripe = addStagedStripe(remaining());
            stagedAfterCts++;
            if (remaining() == 0 || stripes.size() >= MAX_STAGED_PER_SEND) {
                leaveQueue(remaining() == 0 ? State.AWAITING_FIN : State.AT_LIMIT);
            }
            if (send.isOnDevice()) {
                stripe.copying = true;
                peer.deviceCopies().start(send, stripe.start, stripe.stagingAddress(), stripe.length, stripe);
            } else {
                send.read(stripe.start, stripe.stagingAddress(), stripe.length);
                offer(stripe);
            }
        }

        private void onOwnerPolls() {
            move(State.AWAITING_OWNER, State.STAGING);
            staging.add(this);
            stageMore();
        }

        private void leaveQueue(State next) {
            move(State.STAGING, next);
            staging.remove();
        }

        private void offer(Stripe stripe) {
            if (state() == State.ABORTED) {
                return;
            }
            if (operation().hasFault()) {
                abort();
                return;
            }
            stripe.lane.countServed(stripe.length);
            long lengthAndLane = RdmaRndv.lengthAndLane(stripe.length, stripe.lane);
            table.reply(RdmaRndv.OFFER, operation(), lengthAndLane, stripe.remoteAddress, stripe.key);
        }

        private void abort() {
            staging.remove(this);
            move(state(), State.ABORTED);
            table.reply(RdmaRndv.ABORT, operation(), 0, 0, 0);
        }

        private Stripe addStagedStripe(long wanted) {
            Lane lane = route.nextLane();
            long length = Math.min(wanted, StagingPool.MAX_BYTES);
            StagingBuffer buffer = lane.takeStaging(operation().memory().location(), length);
            Stripe stripe = addStripe(lane, length);
            stripe.buffer = buffer;
            stripe.locate(lane.rail.registrationOf(buffer), buffer.address());
            return stripe;
        }

        private Stripe addStripe(Lane lane, long length) {
            protocol.channel.admitReads(lane);
            Stripe stripe = spareStripes.isEmpty() ? new Stripe(lane) : spareStripes.pop();
            stripe.sender = this;
            stripe.lane = lane;
            stripe.start = position;
            stripe.length = length;
            position += length;
            stripes.add(stripe);
            return stripe;
        }
    }

    /** A part of a payload that the receiver may read. It is run when a device has copied it to its staging buffer. */
    private final class Stripe implements Runnable {
        /** Null once the transfer has ended. */
        @Nullable
        Sender sender;

        Lane lane;
        long start;
        long length;
        long remoteAddress;
        long key;

        @Nullable
        StagingBuffer buffer;

        boolean inRts;
        boolean copying;

        Stripe(Lane lane) {
            this.lane = lane;
        }

        void locate(Registration registration, long address) {
            remoteAddress = registration.remoteAddressOf(address);
            key = registration.key();
        }

        long stagingAddress() {
            return Objects.requireNonNull(buffer).address();
        }

        @Override
        public void run() {
            copying = false;
            if (sender != null) {
                sender.offer(this);
            } else {
                recycle();
                stageMore();
            }
        }

        /** Frees the stripe, now or when the device has finished with it. */
        void recycle() {
            sender = null;
            if (copying) {
                return;
            }
            if (inRts) {
                stagedInRts.decrementAndGet();
            } else if (buffer != null) {
                stagedAfterCts--;
            }
            if (buffer != null) {
                buffer.release();
            }
            buffer = null;
            inRts = false;
            spareStripes.push(this);
        }
    }
}
