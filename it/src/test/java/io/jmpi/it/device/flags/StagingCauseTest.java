package io.jmpi.it.device.flags;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Rendezvous;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import io.jmpi.it.device.StandIn;
import io.jmpi.it.device.flags.CudaBuild.Pin;
import io.jmpi.it.efa.SimulatedEfa;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each way to lose GPUDirect gets one warning, with its own cause. libfabric looks for CUDA once, so each case is a
 * process.
 */
class StagingCauseTest {
    private static final String RUNTIME = "libcudart.so.12";

    private final Path drivers = Jmpirun.ROOT.resolve("it/target/doubles/drivers");

    @TempDir
    private Path folder;

    /** NVIDIA's runtime images have no libcudart.so. */
    @Test
    void aVersionedRuntimeIsEnough() throws IOException {
        assertDirect(threads(CudaBuild.EFA, "plain").env("LD_LIBRARY_PATH", pathWithout("libcudart.so")));
    }

    @Test
    void soIsTheProgramsOwnCopyOnNoPath() throws IOException {
        assertDirect(threads(CudaBuild.EFA, "load", drivers.resolve(RUNTIME).toString())
                .env("LD_LIBRARY_PATH", pathWithoutRuntime()));
    }

    @Test
    void ranksThatAllLackTheRuntimeGiveOneWarningTogether() throws IOException {
        Jmpirun job = Jmpirun.of("-n", "2", "-XX:TieredStopAtLevel=1")
                .args(Network.of(CudaBuild.EFA).options())
                .program(StagingCauseTest.class, "process")
                .env("LD_LIBRARY_PATH", pathWithoutRuntime());

        assertThat(warningsOfStaging(job))
                .singleElement()
                .asString()
                .contains("libfabric cannot load libcudart.so. Install")
                .doesNotContain("built without", "P2P", "RDMA");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            FI_HMEM                | system;rocr           | FI_HMEM=system;rocr leaves cuda out. Unset it
            FI_HMEM_DISABLE_P2P    | 1                     | FI_HMEM_DISABLE_P2P=1 turns the NIC's direct access off
            FI_EFA_USE_DEVICE_RDMA | 0                     | FI_EFA_USE_DEVICE_RDMA=0 turns the NIC's RDMA off
            STAND_IN_ORDER         | cudaMalloc=2          | could not allocate memory of the GPU as it started
            STAND_IN_ORDER         | cudaGetDeviceCount=35 | libcudart.so fails with cudaErrorInsufficientDriver
            """)
    void aVariableOrAFailureAtTheStartIsNamed(String variable, String value, String cause) {
        assertOneWarning(threads(CudaBuild.EFA, "plain").env(variable, value), cause);
    }

    @Test
    void aKernelThatPinsNoDeviceMemoryIsNamed() {
        assertOneWarning(threads(CudaBuild.EFA, "no pins"), "or load efa_nv_peermem");
    }

    @Test
    void aLibraryWithoutCudaIsNamed() {
        assertOneWarning(
                threads(new SimulatedEfa("2.4", true), "plain"),
                "2.4-rdma/libfabric.so.1) was built without CUDA. Set JMPI_LIBFABRIC");
    }

    @Test
    void aDriverThatCameLateIsNamed() {
        assertOneWarning(
                threads(CudaBuild.EFA, "late", drivers.resolve("libcuda.so.1").toString())
                        .env("LD_LIBRARY_PATH", ""),
                "the driver was loaded after Mpi.init");
    }

    @Test
    void anEmbeddedJobOnAnOldProviderIsToldToUseANewOne() {
        assertOneWarning(threads(CudaBuild.EFA, "embedded"), "Use libfabric 2.4 or later");
    }

    @Test
    void aNicWithoutRdmaIsNothingToWarnOf() {
        assertThat(warningsOfStaging(threads(new SimulatedEfa(CudaBuild.EFA.version(), false), "plain")))
                .isEmpty();
    }

    @Test
    void infoFindsTheVersionedRuntimeToo() throws IOException {
        Jmpirun.Result info = Jmpirun.jmpi("info")
                .env("JMPI_LIBFABRIC", CudaBuild.EFA.library().toString())
                .env("JMPI_ACCELERATORS", "cuda")
                .env("LD_LIBRARY_PATH", pathWithout("libcudart.so"))
                .run();

        assertThat(info.assertSuccess().stdout())
                .contains("of CUDA device 0: over efa by dmabuf; within the host from device to device");
    }

    private String pathWithoutRuntime() throws IOException {
        return pathWithout("libcudart.so", RUNTIME, "libcudart.so.11.0");
    }

    /** An empty file ends the linker's search, and so also hides a real library that the machine may have. */
    private String pathWithout(String... libraries) throws IOException {
        for (String library : libraries) {
            Files.createFile(folder.resolve(library));
        }
        return folder + ":" + drivers;
    }

    private static Jmpirun threads(SimulatedEfa efa, String... scenario) {
        return Jmpirun.java("-XX:TieredStopAtLevel=1")
                .args(Network.of(efa).options())
                .program(StagingCauseTest.class, scenario);
    }

    private static void assertDirect(Jmpirun job) {
        Jmpirun.Result result = job.run().assertSuccess();

        assertThat(result.lines()).containsOnly("direct");
        assertThat(result.stderr()).doesNotContain("FI_HMEM");
    }

    private static void assertOneWarning(Jmpirun job, String cause) {
        assertThat(warningsOfStaging(job)).singleElement().asString().contains("by staging", cause);
    }

    private static List<String> warningsOfStaging(Jmpirun job) {
        Jmpirun.Result result = job.run().assertSuccess();
        assertThat(result.lines()).containsOnly("staged");
        return result.stderr()
                .lines()
                .filter(line -> line.contains("WARNING") && line.contains("FI_HMEM_CUDA"))
                .toList();
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "process" -> {
                try (Mpi mpi = Mpi.init()) {
                    move(mpi);
                }
            }
            case "embedded" -> moveEmbedded();
            case "late" ->
                Mpi.runThreads(2, mpi -> {
                    mpi.world().barrier();
                    StandIn.callIn(args[1], "cuInit", 0);
                    move(mpi);
                });
            case "load" -> {
                StandIn.callIn(args[1], "stand_in_imports");
                Mpi.runThreads(2, StagingCauseTest::move);
            }
            case "no pins" -> {
                List.of(Pin.values()).forEach(Pin::refuse);
                Mpi.runThreads(2, StagingCauseTest::move);
            }
            default -> Mpi.runThreads(2, StagingCauseTest::move);
        }
    }

    private static void moveEmbedded() throws Exception {
        try (Rendezvous rendezvous = Rendezvous.open(2)) {
            FutureTask<Boolean> other = new FutureTask<>(() -> joinAndMove(rendezvous, 1), true);
            Thread.ofPlatform().daemon().start(other);
            joinAndMove(rendezvous, 0);
            other.get();
        }
    }

    private static void joinAndMove(Rendezvous rendezvous, int rank) {
        try (Mpi mpi = Mpi.join(rendezvous.ticket(), rank)) {
            move(mpi);
        }
    }

    private static void move(Mpi mpi) {
        Device gpu = Device.of(Vendor.CUDA, mpi.world().rank());
        MpiBuffer own = mpi.allocate(Datatype.BYTE, Rig.BYTES, MemoryKind.DEVICE, gpu);
        mpi.world().barrier();
        long copies = StandIn.tally(StandIn.Tally.COPIES);
        mpi.world().barrier();
        for (Rig.Layer layer : Rig.Layer.values()) {
            Rig.move(mpi, layer, own, 1);
        }
        System.out.println(StandIn.tally(StandIn.Tally.COPIES) == copies ? "direct" : "staged");
    }
}
