package io.jmpi.mtl.ofi;

import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.ofi.Lane;
import io.jmpi.btl.ofi.OfiChannel;
import io.jmpi.btl.ofi.Route;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.ProtocolException;
import io.jmpi.mtl.RendezvousProtocol;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.rndv.PipelineRndv;

/** What the protocols over a channel of libfabric have in common. */
abstract class FabricRndv extends RendezvousProtocol {
    /** The most that is posted at once. It is no more than the {@code FI_OFI_RXM_EAGER_LIMIT} that jmpi sets. */
    static final long MAX_CHUNK = 1L << 30;

    final OfiChannel channel;
    final Route route;

    private boolean probingSend;

    FabricRndv(int id, Peer peer, OfiChannel channel) {
        super(id, peer);
        this.channel = channel;
        this.route = channel.route;
    }

    @Override
    protected boolean isReadyFor(Send send) {
        if (!probingSend && !fitsFrame(send.length()) && mustProbe(send)) {
            probingSend = true;
            probe(send, () -> probingSend = false);
        }
        return !probingSend;
    }

    static boolean mustProbe(Operation operation) {
        return operation.isStable() && operation.memory().mustProbe();
    }

    /** A mapped file must not be registered. Finding out whether a buffer is one is too slow to do under the lock. */
    final void probe(Operation operation, Runnable then) {
        Memory memory = operation.memory();
        peer.runUnlocked(memory::isMappedFile, then);
    }

    /** Such a payload is left to the pipeline, if both of its buffers can be copied. */
    final boolean fitsFrame(long length) {
        return length <= channel.maxFrameLength() - PipelineRndv.FRAGMENT_HEADER;
    }

    /** The lane that the peer has named in the lowest bits of a word. */
    final Lane laneIn(long word) {
        long index = word & ((1 << Route.LANE_BITS) - 1);
        return route.lane((int) ProtocolException.checkRange("a lane", index, 0, route.laneCount() - 1L));
    }
}
