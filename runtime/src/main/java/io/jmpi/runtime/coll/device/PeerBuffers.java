package io.jmpi.runtime.coll.device;

import static io.jmpi.mtl.ipc.DeviceSharing.KEY_BYTES;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.mtl.ipc.DeviceSharing;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollRun;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.comm.RankMap;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The buffers of all ranks in one run. Each rank offers the keys of its own, and opens those of the others. */
final class PeerBuffers {
    // An offer holds the length of a block, or 0 if the rank declines. Then come its process, the serial number of its
    // LocalReaders, and the keys of its input and its output.
    private static final int PROCESS = Long.BYTES;
    private static final int SERIAL = PROCESS + Long.BYTES;
    private static final int INPUT_KEY = SERIAL + Long.BYTES;
    private static final int OUTPUT_KEY = INPUT_KEY + KEY_BYTES;
    private static final int OFFER_BYTES = OUTPUT_KEY + KEY_BYTES;

    /** All ranks' offers, once they have been exchanged. */
    final byte[] offers;

    /** By rank, where the peers' buffers lie in this process. Only an allReduce reads their outputs. */
    final long[] inputs;

    final long[] outputs;

    final LocalReaders readers = new LocalReaders();

    private final CollRun run;
    private final CollCall call;
    private final RankMap members;
    private final @Nullable DeviceSharing sharing;
    private final boolean sharesOutput;
    private final List<DeviceSharing.Mapping> mappings = new ArrayList<>(0);

    PeerBuffers(CollRun run, CollCall call) {
        this.run = run;
        this.call = call;
        this.members = run.comm.members;
        this.sharing = run.comm.rank.deviceSharing();
        this.sharesOutput = call.shape.collective() == Collective.ALL_REDUCE;
        this.offers = new byte[members.size() * OFFER_BYTES];
        this.inputs = new long[members.size()];
        this.outputs = new long[members.size()];
    }

    /** Writes this rank's offer, unless its buffers cannot be shared. The lock is not held. */
    void offer() {
        int blocks = call.shape.collective().splitsInput ? members.size() : 1;
        byte[] input = export(call.shape.in(), blocks * call.blockBytes());
        byte[] output = sharesOutput && call.buffers.length > 1 ? export(call.shape.out(), call.blockBytes()) : input;
        if (input != null && output != null) {
            ByteBuffer.wrap(offers, members.rank() * OFFER_BYTES, OFFER_BYTES)
                    .putLong(call.blockBytes())
                    .putLong(LocalReaders.THIS_PROCESS)
                    .putLong(readers.startAdmitting())
                    .put(input)
                    .put(output);
        }
    }

    /** Throws if an offer is of another length, since a kernel would read past the end of that buffer. */
    boolean haveAllOffered() {
        boolean all = true;
        for (int member = 0; member < members.size(); member++) {
            long bytes = wordOf(member, 0);
            if (bytes != 0 && bytes != call.blockBytes()) {
                run.disagreeOnLength(members.peer(member), call.blockBytes(), bytes);
            }
            all &= bytes != 0;
        }
        return all;
    }

    /** Returns false if the device cannot read all the peers' buffers. The lock is not held. */
    boolean open(Accelerator reader) {
        for (int member = 0; member < members.size(); member++) {
            if (member != members.rank()
                    && !(open(member, INPUT_KEY, reader, inputs)
                            && (!sharesOutput || open(member, OUTPUT_KEY, reader, outputs)))) {
                return false;
            }
        }
        return true;
    }

    /**
     * Launches a kernel that reads the peers' buffers, unless a rank of this process has given the run up. That rank
     * will miss the last meeting, so no rank takes the result for good.
     */
    DeviceEvent read(Supplier<DeviceEvent> launch) {
        List<Long> owners = new ArrayList<>(0);
        for (int member = 0; member < members.size(); member++) {
            if (member != members.rank() && wordOf(member, PROCESS) == LocalReaders.THIS_PROCESS) {
                owners.add(wordOf(member, SERIAL));
            }
        }
        return LocalReaders.launchIfAdmitted(owners, launch);
    }

    /** No kernel of this rank may be reading the peers' buffers any more. */
    void closePeers() {
        while (!mappings.isEmpty()) {
            mappings.removeLast().release();
        }
    }

    /** Closes the peers' buffers, and withdraws this rank's. */
    void release() {
        closePeers();
        readers.stopAdmitting();
        readers.kernels.reset();
        ByteBuffer.wrap(offers).putLong(members.rank() * OFFER_BYTES, 0);
    }

    private long wordOf(int member, int offset) {
        return ByteBuffer.wrap(offers).getLong(member * OFFER_BYTES + offset);
    }

    private byte @Nullable [] export(BufferOffset start, long bytes) {
        int[] peers =
                members.peers().filter(peer -> peer != run.comm.rank.rank()).toArray();
        return sharing == null ? null : sharing.export(call.memoryAt(start), call.offsetAt(start), bytes, peers);
    }

    private boolean open(int member, int keyOffset, Accelerator reader, long[] addresses) {
        int start = member * OFFER_BYTES + keyOffset;
        byte[] key = Arrays.copyOfRange(offers, start, start + KEY_BYTES);
        DeviceSharing.Mapping mapping = sharing == null ? null : sharing.open(members.peer(member), key, reader);
        if (mapping != null) {
            mappings.add(mapping);
            addresses[member] = mapping.address();
        }
        return mapping != null;
    }
}
