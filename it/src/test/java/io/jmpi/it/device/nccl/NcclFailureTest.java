package io.jmpi.it.device.nccl;

import static io.jmpi.it.device.nccl.NcclStandIn.ALL_RANKS;
import static io.jmpi.it.device.nccl.NcclStandIn.COUNT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.Op;
import io.jmpi.PeerFailedException;
import io.jmpi.Rendezvous;
import io.jmpi.Request;
import io.jmpi.RevokedException;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import io.jmpi.it.device.StandIn;
import io.jmpi.it.device.nccl.NcclStandIn.Count;
import io.jmpi.it.device.nccl.NcclStandIn.Fault;
import io.jmpi.it.device.nccl.NcclStandIn.Outcome;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A set-up that fails falls back, and nothing leaves a rank waiting in NCCL. */
class NcclFailureTest {
    private static final NcclStandIn CUDA = new NcclStandIn(Vendor.CUDA);
    private static final int RANK_1 = 1 << 1;

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM"})
    void twoRanksOnOneGpuFallBackWithOneWarning(Vendor vendor) {
        Outcome outcome = new NcclStandIn(vendor).run(2, mpi -> {
            MpiBuffer buffer = mpi.allocate(Datatype.FLOAT, COUNT, MemoryKind.DEVICE, Device.of(vendor, 1));
            NcclStandIn.sum(mpi.world(), buffer);
            NcclStandIn.sum(mpi.world(), buffer);
            NcclStandIn.sum(mpi.world().dup(), buffer);
        });
        assertThat(outcome.operations()).isZero();
        assertThat(outcome.warnings())
                .singleElement()
                .asString()
                .contains("Duplicate GPU detected", "a GPU of its own for each rank");
    }

    /** The library leaves the ranks that have not failed waiting for the one that has. */
    @ParameterizedTest
    @CsvSource({"NO_ID, 1, ncclGetUniqueId failed", "REFUSED_INIT, 2, ncclCommInitRankConfig failed"})
    void aSetUpThatFailsAtOneRankFallsBackAtAll(Fault fault, int ranks, String cause) {
        CUDA.inject(fault, ranks);
        Outcome outcome = CUDA.run(3, mpi -> {
            List<MpiBuffer> buffers = List.of(CUDA.floats(mpi, 1), CUDA.floats(mpi, 1), CUDA.floats(mpi, 1));
            Request.awaitAll(buffers.stream()
                    .map(buffer -> mpi.world().iallReduce(buffer, Op.SUM))
                    .toList());
            buffers.forEach(buffer -> NcclStandIn.check(buffer, 3));
            CUDA.awaitCount(Count.COMMUNICATORS, 0);
        });
        assertThat(outcome.operations()).isZero();
        assertThat(outcome.warnings()).singleElement().asString().contains(cause, "unhandled system error");
    }

    /** Rank 1's kernel, once aborted, lets rank 0's end with wrong data. */
    @ParameterizedTest
    @EnumSource(names = {"HELD_KERNEL", "ENDLESS_INIT"})
    void anInterruptAtOneRankEndsTheCallAtAll(Fault fault) {
        CUDA.inject(fault, RANK_1);
        CUDA.run(2, mpi -> {
            Communicator team = mpi.world().dup();
            MpiBuffer buffer = CUDA.floats(mpi, 1);
            Thread caller = Thread.currentThread();
            if (team.rank() == 1) {
                Thread.ofPlatform().daemon().start(() -> {
                    awaitStuck(CUDA, fault, 2);
                    caller.interrupt();
                });
            }
            assertThatThrownBy(() -> team.allReduce(buffer, Op.SUM))
                    .isInstanceOf(MpiException.class)
                    .hasMessageContaining("rank 1", "was interrupted");
            assertThat(Thread.interrupted()).isEqualTo(team.rank() == 1);
            team.close();
            goOn(mpi, fault);
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"HELD_KERNEL", "ENDLESS_INIT"})
    void aTimeoutEndsTheCall(Fault fault) {
        CUDA.inject(fault, RANK_1);
        CUDA.run(2, mpi -> {
            try (Communicator team = mpi.world().dup()) {
                MpiBuffer buffer = CUDA.floats(mpi, 1);
                Duration limit = team.rank() == 0 ? Duration.ofMillis(300) : Duration.ofDays(1);
                assertThatThrownBy(() -> team.allReduce(buffer, Op.SUM, limit))
                        .isInstanceOf(team.rank() == 0 ? MpiTimeoutException.class : MpiException.class)
                        .hasMessageContaining("300 ms");
            }
            goOn(mpi, fault);
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM"})
    void aRevokedCallThrowsOnlyOnceItsKernelHasEnded(Vendor vendor) {
        NcclStandIn nccl = new NcclStandIn(vendor);
        nccl.inject(Fault.HELD_KERNEL, ALL_RANKS);
        nccl.run(2, mpi -> {
            Communicator team = mpi.world().dup();
            Request request = team.iallReduce(nccl.floats(mpi, 1), Op.SUM);
            nccl.awaitCount(Count.KERNELS, 2);
            mpi.world().barrier();
            try (var _ = StandIn.order("stalled-events", 1)) {
                mpi.world().barrier();
                team.revoke();
                nccl.awaitCount(Count.COMMUNICATORS, 0);
                assertThat(request.test()).isFalse();
                mpi.world().barrier();
            }
            assertThatThrownBy(request::await).isInstanceOf(RevokedException.class);
        });
    }

    @Test
    @SuppressWarnings("restricted")
    void aBufferWhoseArenaWasClosedDoesNotGoToTheLibrary() {
        Outcome outcome = CUDA.run(2, mpi -> {
            MpiBuffer memory = CUDA.floats(mpi, 1);
            StandIn.Stream stream = StandIn.Stream.on(mpi.world().rank());
            stream.queueKernel();
            Request request;
            try (Arena arena = Arena.ofShared()) {
                MemorySegment tensor =
                        MemorySegment.ofAddress(memory.address()).reinterpret(memory.byteSize(), arena, null);
                request = mpi.world()
                        .iallReduce(MpiBuffer.of(tensor, Datatype.FLOAT).withStream(stream.handle()), Op.SUM);
            }
            stream.finishKernel();
            assertThatThrownBy(request::await).hasMessageContaining("arena was closed");
            NcclStandIn.check(memory, 1);
        });
        assertThat(outcome.operations()).isZero();
    }

    @Test
    void anErrorOfTheLibraryEndsTheCallAtAllRanks() {
        CUDA.inject(Fault.NETWORK_ERROR, RANK_1);
        CUDA.run(2, mpi -> {
            try (Communicator team = mpi.world().dup()) {
                assertThatThrownBy(() -> CUDA.sum(mpi, team))
                        .isInstanceOf(MpiException.class)
                        .hasMessageContaining("ncclAllReduce failed: remote process exited", "closed by remote peer");
            }
            goOn(mpi, Fault.NETWORK_ERROR);
        });
    }

    @Test
    void aRankThatClosesDuringACallAbortsItAtAll() {
        CUDA.inject(Fault.HELD_KERNEL, ALL_RANKS);
        CUDA.run(2, mpi -> {
            Request request = mpi.world().iallReduce(CUDA.floats(mpi, 1), Op.SUM);
            if (mpi.world().rank() == 1) {
                CUDA.awaitCount(Count.KERNELS, 2);
            } else {
                assertThatThrownBy(request::await)
                        .isInstanceOf(PeerFailedException.class)
                        .hasMessageContaining("rank 1 closed its Mpi");
            }
        });
    }

    @ParameterizedTest
    @CsvSource({"CUDA, HELD_KERNEL", "ROCM, ENDLESS_INIT"})
    void theSurvivorsOfAKilledProcessShrinkAndGoOnInNccl(Vendor vendor, Fault fault) {
        try (Rendezvous rendezvous = Rendezvous.open(3);
                Jmpirun.Running first = start(rendezvous, 0, vendor, fault);
                Jmpirun.Running victim = start(rendezvous, 1, vendor, fault);
                Jmpirun.Running last = start(rendezvous, 2, vendor, fault)) {
            List.of(first, victim, last).forEach(process -> process.awaitLines("stuck", 1));
            victim.signal("KILL");
            for (Jmpirun.Running survivor : List.of(first, last)) {
                assertThat(survivor.await().assertSuccess().lines()).containsExactly("stuck", "lost rank 1", "went on");
            }
        }
    }

    private static Jmpirun.Running start(Rendezvous rendezvous, int rank, Vendor vendor, Fault fault) {
        return Jmpirun.java("-Djmpi.coll.device=nccl", "-XX:TieredStopAtLevel=1")
                .program(NcclFailureTest.class, Integer.toString(rank), vendor.name(), fault.name())
                .env(Network.TICKET, rendezvous.ticket())
                .env("LD_LIBRARY_PATH", NcclStandIn.libraryPath())
                .env("STAND_IN_GPUS", Integer.toString(rank))
                .start();
    }

    public static void main(String[] args) {
        NcclStandIn nccl = new NcclStandIn(Vendor.valueOf(args[1]));
        Fault fault = Fault.valueOf(args[2]);
        try (Mpi mpi = Mpi.join(System.getenv(Network.TICKET), Integer.parseInt(args[0]))) {
            MpiBuffer buffer = mpi.allocate(Datatype.FLOAT, COUNT, MemoryKind.DEVICE, Device.of(nccl.vendor(), 0));
            nccl.inject(fault, RANK_1);
            Thread.ofPlatform().daemon().start(() -> {
                awaitStuck(nccl, fault, 1);
                System.out.println("stuck");
            });
            try {
                NcclStandIn.sum(mpi.world(), buffer);
            } catch (PeerFailedException e) {
                assertThat(nccl.count(Count.KERNELS)).isZero();
                System.out.println("lost rank " + e.rank());
            }
            nccl.awaitCount(Count.COMMUNICATORS, 0);
            nccl.inject(fault, 0);
            Communicator survivors = mpi.world().shrink();
            NcclStandIn.sum(survivors, buffer);
            assertThat(nccl.count(Count.OPERATIONS)).isOne();
            assertThat(nccl.count(Count.VIOLATIONS)).isZero();
            survivors.agree(true);
            System.out.println("went on");
        }
    }

    private static void awaitStuck(NcclStandIn nccl, Fault fault, int ranksInProcess) {
        nccl.awaitCount(fault == Fault.ENDLESS_INIT ? Count.COMMUNICATORS : Count.KERNELS, ranksInProcess);
    }

    /** The communicator that has failed is gone, and has left the GPUs to others. */
    private static void goOn(Mpi mpi, Fault fault) {
        mpi.world().barrier();
        CUDA.awaitCount(Count.COMMUNICATORS, 0);
        CUDA.inject(fault, 0);
        long operations = CUDA.count(Count.OPERATIONS);
        mpi.world().barrier();
        CUDA.sum(mpi, mpi.world());
        assertThat(CUDA.count(Count.OPERATIONS)).isEqualTo(operations + 2);
    }
}
