package io.jmpi.it.device.nccl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Datatype;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Rendezvous;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.device.StandIn;
import io.jmpi.it.device.nccl.NcclStandIn.Count;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code coll.device=nccl} says where it cannot work. */
class NcclLoadingTest {
    @TempDir
    Path folder;

    /** The two files also hide any real library that the machine has. */
    @Test
    void withoutAUsableLibraryTheJobDoesNotStart() throws IOException {
        Files.createFile(folder.resolve("libnccl.so.2"));
        Files.copy(drivers().resolve("libnrt.so.1"), folder.resolve("librccl.so.1"));
        assertThat(job(folder.toString()).run().assertExitCode(1).stderr())
                .contains(
                        "coll.device is nccl, but neither NCCL nor RCCL can be loaded",
                        "libnccl.so.2: file too short",
                        "librccl.so.1 is older than 2.14",
                        "LD_LIBRARY_PATH",
                        "leave coll.device unset");
    }

    @Test
    void aVariableThatPreventsAnAbortIsRefused() {
        Jmpirun job = job(NcclStandIn.libraryPath()).env("NCCL_COMM_BLOCKING", "1");
        assertThat(job.run().assertExitCode(1).stderr()).contains("NCCL_COMM_BLOCKING=1", "Unset that variable");
    }

    @Test
    void theSystemsRcclIsNotGivenTheMemoryOfAFrameworksHip() {
        assertThat(job(NcclStandIn.libraryPath()).run().assertSuccess().stderr())
                .containsOnlyOnce("librccl.so.1 is linked with another copy of HIP");
    }

    @Test
    void allRanksMustHaveTheSameValue() {
        var _ = new NcclStandIn(Vendor.CUDA).count(Count.OPERATIONS); // loads the library
        try (Rendezvous rendezvous = Rendezvous.open(2)) {
            CompletableFuture<Mpi> other = CompletableFuture.supplyAsync(
                    () -> Mpi.join(rendezvous.ticket(), 1), Thread.ofPlatform().daemon()::start);
            assertThatThrownBy(() -> Mpi.builder().set("coll.device", "nccl").join(rendezvous.ticket(), 0))
                    .isInstanceOf(MpiException.class)
                    .hasMessageContaining("coll.device=nccl", "coll.device=jmpi");
            assertThatThrownBy(other::join).hasCauseInstanceOf(MpiException.class);
        }
    }

    @Test
    void anUnknownValueIsRefused() {
        assertThatThrownBy(() -> Mpi.builder().set("coll.device", "gloo").runThreads(1, _ -> {}))
                .hasMessageContaining("give one of [jmpi, nccl]");
    }

    private static Path drivers() {
        return Jmpirun.ROOT.resolve("it/target/doubles/drivers");
    }

    private static Jmpirun job(String libraryPath) {
        return Jmpirun.java("-Djmpi.coll.device=nccl", "-XX:TieredStopAtLevel=1")
                .program(
                        NcclLoadingTest.class,
                        drivers().resolve("framework/libamdhip64-f00d.so").toString())
                .env("LD_LIBRARY_PATH", libraryPath);
    }

    /** Reduces memory of a copy of HIP that is loaded once the job is running. */
    public static void main(String[] args) {
        Mpi.runThreads(2, mpi -> {
            mpi.world().barrier();
            StandIn.callIn(args[0], "hipSetDevice", 0);
            NcclStandIn rccl = new NcclStandIn(Vendor.ROCM);
            MpiBuffer tensor = mpi.allocate(Datatype.FLOAT, NcclStandIn.COUNT, MemoryKind.DEVICE, rccl.deviceOf(mpi));
            NcclStandIn.sum(mpi.world(), tensor);
            assertThat(rccl.count(Count.OPERATIONS)).isZero();
        });
    }
}
