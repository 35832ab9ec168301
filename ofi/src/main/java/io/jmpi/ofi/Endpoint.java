package io.jmpi.ofi;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.Vendor;
import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.Fids;
import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.abi.SignalAndEnvGuard;
import io.jmpi.ofi.mr.DeviceContext;
import io.jmpi.ofi.mr.DmabufSwitches;
import io.jmpi.ofi.mr.LockedMemory;
import io.jmpi.ofi.mr.OfiDomain;
import io.jmpi.ofi.mr.Registrar;
import io.jmpi.ofi.mr.RegistrationPolicy;
import io.jmpi.ofi.provider.EndpointConfig;
import io.jmpi.ofi.provider.EndpointConfig.Purpose;
import io.jmpi.ofi.provider.FiInfo;
import io.jmpi.ofi.provider.FiInfo.Limits;
import io.jmpi.ofi.provider.InProcessShmEndpoints;
import io.jmpi.ofi.provider.Provider;
import io.jmpi.ofi.provider.ShmRegion;
import io.jmpi.sys.CallArgs;
import io.jmpi.sys.FallbackLog;
import io.jmpi.sys.Native;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A reliable, connectionless endpoint, with its own fabric, domain, address vector and completion queue. Messages to
 * one peer are matched in the order sent. Nothing moves unless someone calls {@link #poll}.
 *
 * <p>Not thread-safe: any thread may call, but one at a time.
 *
 * <p>Data calls neither throw nor allocate. They return 0, {@link #AGAIN} or another negative error number. Buffers are
 * native addresses. A context is the address of {@link #CONTEXT_BYTES} native bytes; like the buffer, they belong to
 * the provider until {@link #poll} reports that context. A receive must have room for its message: providers hang or
 * lose later messages after a truncation.
 */
public final class Endpoint implements AutoCloseable {
    /** The size of an operation's context. */
    public static final int CONTEXT_BYTES = Abi.SIZEOF_FI_CONTEXT2;

    /** A queue is full or the peer is not connected yet: poll, then try again. A dead peer can cause this forever. */
    public static final long AGAIN = -Abi.FI_EAGAIN;

    static final long CLOSED = -Abi.FI_EOPBADSTATE;

    /** Their NICs fetch a long message without its sender's help, and fail the transfer if its host is lost. */
    private static final Set<String> MOVED_BY_THE_NIC = Set.of("verbs", "cxi");

    private static final long EFA_PACKET_BYTES = 8 << 10;

    /** Room for the packets that a transport registers beside the provider's own. */
    private static final long TRANSPORT_BYTES = 6 << 20;

    /** The provider's long protocol begins above this, or above the slightly higher limit that jmpi sets. */
    private static final long EFA_MEDIUM_MESSAGE_BYTES = 64 << 10;

    private final Library library;
    private final Fids fids;
    private final @Nullable Accelerator gpu;
    private final DeviceContext deviceContext = new DeviceContext();
    private final long fid;
    private final CompletionQueue completions;
    private final @Nullable EventQueue events;
    private final AddressVector addresses;
    private final OfiDomain regions;
    private final Registrar registrar;
    private final @Nullable Rma rma;
    private final @Nullable InProcessShmEndpoints siblings;

    private final String provider;
    private final String nic;
    private final byte[] name;
    private final boolean hasRdmaRead;
    private final Limits limits;
    private final boolean avoidsLongProtocol;

    private final MemorySegment inject;
    private final MemorySegment send;
    private final MemorySegment receive;
    private final MemorySegment sendTagged;
    private final MemorySegment receiveTagged;
    private final MemorySegment cancel;

    private boolean closed;
    private boolean leftOpen;
    private boolean hasLeftSiblings;

    private Endpoint(Library library, Fids fids, FiInfo info, EndpointConfig config) {
        long jobId = config.jobId();
        this.library = library;
        this.fids = fids;
        gpu = config.affinity().gpu();
        provider = info.name();
        nic = info.provider().nic();
        boolean hasRma = config.purpose() == Purpose.RMA || (isEfa() && info.hasCapability(Abi.FI_RMA));
        Limits general = info.limits();
        long queueEntries = (long) general.sends() + general.receives();
        Set<Vendor> dmabufDisabled = config.deviceMemory() ? DmabufSwitches.disabled() : Set.of();

        long fabric = fids.openFabric(info.fabricAttributes());
        MemorySegment openDomain = Abi.OPS_FABRIC_DOMAIN.function(Abi.FABRIC_OPS.get(fabric));
        long domain = SignalAndEnvGuard.keepingSignalHandlers(
                () -> fids.open("fi_domain", openDomain, fabric, info.address()));
        if (isEfa()) {
            // EFA binds no registration to an endpoint, and opening one already locks memory.
            OfiDomain bare = new OfiDomain(library, fids, deviceContext, info, 0, domain, 0);
            int endpoints = Math.max(config.affinity().nics().size(), 1);
            LockedMemory.require(endpoints * queueEntries * EFA_PACKET_BYTES + TRANSPORT_BYTES, provider, bare);
        }
        completions = new CompletionQueue(fids, deviceContext, domain, queueEntries);
        events = isEfa() ? new EventQueue(library, fids, fabric) : null;
        addresses = new AddressVector(library, fids, domain, info.hasTextAddresses());
        info.clearTransmitFlags();
        MemorySegment openEndpoint = Abi.OPS_DOMAIN_ENDPOINT.function(Abi.DOMAIN_OPS.get(domain));
        fid = SignalAndEnvGuard.keepingSignalHandlers(
                () -> fids.open("fi_endpoint", openEndpoint, domain, info.address()));

        fids.bind(fid, completions.fid, Abi.FI_SEND | Abi.FI_RECV);
        fids.bind(fid, addresses.fid, 0);
        if (events != null) {
            fids.bind(fid, events.fid, 0);
        }
        boolean hasHmem = config.deviceMemory() && info.hasCapability(Abi.FI_HMEM);
        boolean reachesCuda = !hasHmem || !isEfa() || forbidCudaCalls();
        boolean shm = provider.equals(Provider.SHM);
        if (shm) {
            ShmRegion.enable(library, fids, fid, jobId);
        } else {
            fids.enable(fid);
        }
        name = addresses.nameOf(fid);
        // Before 1.22 the provider emulates the reads that start before its handshake with the peer has ended.
        hasRdmaRead = hasRma && isEfa() && library.isAtLeast(1, 22) && !emulatesReads();
        long access = (hasRma ? Abi.FI_READ | Abi.FI_WRITE : 0) | (hasRdmaRead ? Abi.FI_REMOTE_READ : 0);
        regions = new OfiDomain(library, fids, deviceContext, info, access, domain, fid);

        // Read only now, since a provider may swap its tables as it is enabled.
        inject = Abi.OPS_MSG_INJECT.function(Abi.EP_MSG.get(fid));
        send = Abi.OPS_MSG_SEND.function(Abi.EP_MSG.get(fid));
        receive = Abi.OPS_MSG_RECV.function(Abi.EP_MSG.get(fid));
        sendTagged = Abi.OPS_TAGGED_SEND.function(Abi.EP_TAGGED.get(fid));
        receiveTagged = Abi.OPS_TAGGED_RECV.function(Abi.EP_TAGGED.get(fid));
        cancel = Abi.OPS_EP_CANCEL.function(Abi.EP_OPS.get(fid));
        int injectBytes = (int) refine(general.injectBytes(), Abi.FI_OPT_INJECT_MSG_SIZE);
        limits = new Limits(injectBytes, general.messageBytes(), general.sends(), general.receives());
        avoidsLongProtocol = config.outlivesPeers() && isEfa() && !library.isAtLeast(2, 4);
        siblings = shm ? InProcessShmEndpoints.join(jobId) : null;

        RegistrationPolicy policy = new RegistrationPolicy(new RegistrationPolicy.Traits(
                provider,
                library.version(),
                library.path(),
                config.deviceMemory(),
                hasHmem,
                reachesCuda,
                emulatesReads(),
                library.isAtLeast(1, 20),
                library.isAtLeast(2, 5),
                dmabufDisabled,
                config.outlivesPeers() && mayStrandTransfers()));
        registrar = new Registrar(regions, policy, config.cacheBounds(), FallbackLog.join(jobId));
        rma = hasRma
                ? new Rma(library, fid, deviceContext, info, refine(limits.messageBytes(), Abi.FI_OPT_MAX_RMA_SIZE))
                : null;
    }

    /**
     * Forbids EFA to call CUDA, because it would set an attribute that memory from the VMM calls lacks, and fail the
     * transfer. Returns false if EFA refuses, which it does when the NIC cannot reach CUDA's memory.
     */
    private boolean forbidCudaCalls() {
        if (!library.isAtLeast(1, 18)) {
            return true;
        }
        try (CallArgs no = new CallArgs()) {
            MemorySegment set = Abi.OPS_EP_SETOPT.function(Abi.EP_OPS.get(fid));
            int option = Abi.FI_OPT_CUDA_API_PERMITTED;
            return Native.callInt(set, fid, Abi.FI_OPT_ENDPOINT, option, no.address(0), 1) != -Abi.FI_EOPNOTSUPP;
        }
    }

    /** Whether EFA works without the NIC's RDMA. Before 1.18 it cannot be asked, and then takes no device memory. */
    private boolean emulatesReads() {
        return isEfa() && library.isAtLeast(1, 18) && option(Abi.FI_OPT_EFA_EMULATED_READ, 1) > 0;
    }

    /**
     * Whether a transfer with a peer that is dead or frozen may keep its buffer for ever. The shm provider may too, but
     * it does not outlive such a peer in any case.
     */
    private boolean mayStrandTransfers() {
        return !canEvict() && !MOVED_BY_THE_NIC.contains(provider) && !provider.equals(Provider.SHM);
    }

    /** The value of an option that has so many bytes, or -1 if the provider lacks it. */
    private long option(int option, int bytes) {
        try (CallArgs args = new CallArgs()) {
            MemorySegment get = Abi.OPS_EP_GETOPT.function(Abi.EP_OPS.get(fid));
            int result = Native.callInt(get, fid, Abi.FI_OPT_ENDPOINT, option, args.address(0), args.set(1, bytes));
            return result == 0 ? args.get(0) : -1;
        }
    }

    /** From 1.22 a provider may have a lower limit for one kind of call than its fi_info gives for all. */
    private long refine(long general, int option) {
        long limit = library.isAtLeast(1, 22) ? option(option, Long.BYTES) : -1;
        return limit >= 0 ? Math.min(general, limit) : general;
    }

    static Endpoint open(Library library, FiInfo info, EndpointConfig config) {
        Fids fids = new Fids(library);
        try {
            return new Endpoint(library, fids, info, config);
        } catch (RuntimeException | Error e) {
            fids.closeAll();
            throw e;
        }
    }

    /** The provider's name as users write it. */
    public String provider() {
        return provider;
    }

    /** The name of the NIC or of the network interface. */
    public String nic() {
        return nic;
    }

    /**
     * Whether the NIC reads a peer's memory without that peer's CPU. A peer that is given the key of any registration
     * of this endpoint can then read that memory.
     */
    public boolean hasRdmaRead() {
        return hasRdmaRead;
    }

    /** Whether the NIC reaches every NIC of its peers without a connection. Others may each lie in their own subnet. */
    public boolean reachesAnyNic() {
        return isEfa();
    }

    /** Whether the provider has to be told of such memory before a transfer. Any thread may ask. */
    public boolean needsRegistration(MemoryLocation location) {
        return regions.needsDescriptors || location.isOnDevice();
    }

    /** Whether {@link #rma} may be called. */
    public boolean hasRma() {
        return rma != null;
    }

    /** What to check when a peer never answers. */
    public String adviceOnSilence() {
        return isEfa()
                ? "EFA needs all hosts in one subnet, and a security group that allows all traffic from and to itself"
                : "check that the network lets the traffic pass";
    }

    /** The address that peers pass to {@link #insert}. */
    public byte[] name() {
        return name.clone();
    }

    /**
     * Makes a peer known, and returns the number that sends take for it.
     *
     * @throws OfiException if {@code name} is not an address of this provider
     */
    public long insert(byte[] name) {
        if (closed) {
            throw new IllegalStateException("The endpoint is closed");
        }
        return addresses.insert(siblings == null ? name : ShmRegion.nameToInsert(name, this.name), this.name.length);
    }

    /**
     * Drops every operation with a peer, unreported, and ignores whatever still comes from it. Only EFA can, from 2.3.
     * Before that it would crash over a send that is half done.
     *
     * @return whether that was done
     */
    public boolean tryEvict(long peer) {
        return !closed && canEvict() && addresses.remove(peer);
    }

    /** Whether {@link #tryEvict} works with this provider. */
    public boolean canEvict() {
        return isEfa() && library.isAtLeast(2, 3);
    }

    /**
     * How long a message may be if its length is the caller's to choose.
     *
     * <p>Before 2.4, EFA takes a send of its long protocol off a list once for each packet that fails. That corrupts
     * the list, and later sends to living peers never move. So a rank that must outlive its peers avoids that protocol.
     */
    public long longestStagedMessage() {
        return avoidsLongProtocol ? EFA_MEDIUM_MESSAGE_BYTES : Long.MAX_VALUE;
    }

    /** As {@link #longestStagedMessage}, for a put or a get. Emulated ones take that protocol above one packet. */
    public long longestStagedAccess() {
        return avoidsLongProtocol ? EFA_PACKET_BYTES : Long.MAX_VALUE;
    }

    public Limits limits() {
        return limits;
    }

    /**
     * Sends a small untagged message from host memory. The buffer is free on return, and success is not reported.
     *
     * <p>This call has no descriptor, on purpose. Given one with the flag {@code FI_INJECT}, EFA up to 1.22 lets the
     * NIC read the buffer after the call has returned.
     */
    public long inject(long buffer, long length, long peer) {
        if (length > limits.injectBytes()) {
            return -Abi.FI_EMSGSIZE; // providers only assert this
        }
        return closed ? CLOSED : Native.invoke(inject, fid, buffer, length, peer, 0, 0, 0, 0);
    }

    /** Starts an untagged send. */
    public long send(long buffer, long length, long descriptor, long peer, long context) {
        return closed ? CLOSED : Native.invoke(send, fid, buffer, length, descriptor, peer, context, 0, 0);
    }

    /** Starts the receive of an untagged message from any peer. */
    public long receive(long buffer, long length, long descriptor, long context) {
        long anyPeer = Abi.FI_ADDR_UNSPEC;
        return closed ? CLOSED : Native.invoke(receive, fid, buffer, length, descriptor, anyPeer, context, 0, 0);
    }

    /** Starts a tagged send. */
    public long sendTagged(long buffer, long length, long descriptor, long peer, long tag, long context) {
        return closed
                ? CLOSED
                : deviceContext.invoke(sendTagged, fid, buffer, length, descriptor, peer, tag, context, 0);
    }

    /** Starts the receive of a message with exactly this tag, from any peer. */
    public long receiveTagged(long buffer, long length, long descriptor, long tag, long context) {
        long anyPeer = Abi.FI_ADDR_UNSPEC;
        return closed
                ? CLOSED
                : deviceContext.invoke(
                        receiveTagged, fid, buffer, length, descriptor, anyPeer, tag, /* ignore */ 0, context);
    }

    /**
     * Withdraws a receive unless it has been matched. Either way it ends in {@link #poll}: as {@code FI_ECANCELED}, or
     * as it would have. Sends cannot be withdrawn.
     */
    public void cancel(long context) {
        if (!closed) {
            Native.invoke(cancel, fid, context, 0, 0, 0, 0, 0, 0);
        }
    }

    /** Makes progress, reports a bounded batch of ended operations, and returns how many. */
    public int poll(CompletionHandler handler) {
        if (closed) {
            return 0;
        }
        registrar.forgetEnded();
        if (events != null) {
            events.poll();
        }
        return completions.poll(handler);
    }

    /**
     * The text for an error number of either sign. During {@link CompletionHandler#failed} it includes what the
     * provider has to add about that failure.
     */
    public String describe(long error) {
        String text = library.describe(error);
        String detail = completions.detailOf(error);
        return detail == null || detail.endsWith(text) ? text : text + " (" + detail + ")";
    }

    /** Registers memory of any kind with this endpoint. */
    public Registrar registrar() {
        return registrar;
    }

    /**
     * The one-sided calls.
     *
     * @throws IllegalStateException unless the endpoint {@link #hasRma}
     */
    public Rma rma() {
        if (rma == null) {
            throw new IllegalStateException("The endpoint was opened for messages, not for RMA");
        }
        return rma;
    }

    private boolean isEfa() {
        return provider.equals(Provider.EFA);
    }

    /**
     * Makes every later call fail or do nothing, without calling the provider. Another thread may then {@link #close}.
     *
     * @param unfinished whether a transfer was cut short or a peer has never answered. EFA before 2.5 may wait for
     *     those for ever, so there {@link #close} leaves the endpoint open, and ends only the NIC's access to our
     *     memory
     */
    public void shutDown(boolean unfinished) {
        if (!closed) {
            closed = true;
            leftOpen = unfinished && isEfa() && !library.isAtLeast(2, 5);
            completions.discard();
            if (rma != null) {
                rma.close();
            }
            registrar.close();
        }
    }

    /**
     * Drops pending operations without reporting them, and ends all registrations. EFA first waits until the NIC has
     * sent the packets that it holds. A second call only finishes what a full heap kept the first one from doing.
     */
    @Override
    public void close() {
        shutDown(false);
        if (siblings == null) {
            release();
        } else if (!hasLeftSiblings) {
            siblings.leave(this::release);
            hasLeftSiblings = true;
        }
    }

    private void release() {
        Accelerator entered = GpuContext.enter(gpu);
        try {
            closeFids();
        } finally {
            GpuContext.leave(entered);
        }
    }

    private void closeFids() {
        if (leftOpen) {
            regions.closeAll();
            return;
        }
        fids.closeIfOpen(fid); // first, since its pending operations use the registrations
        regions.closeAll();
        fids.closeAll();
    }
}
