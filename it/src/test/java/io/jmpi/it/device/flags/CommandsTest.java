package io.jmpi.it.device.flags;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code jmpi info} and the benchmarks on a host with accelerators and EFA, as real processes. */
class CommandsTest {
    private final String library = Rig.efa().front().library().toString();

    @Test
    void infoShowsTheRouteOfEachKindOfMemory() {
        Jmpirun.Result info = Jmpirun.jmpi("info")
                .env("JMPI_LIBFABRIC", library)
                .env("FI_HMEM_NEURON_USE_DMABUF", "no")
                .run()
                .assertSuccess();

        assertThat(info.stdout())
                .contains(
                        "efa_0, efa_1",
                        "2 devices, libcuda.so.1",
                        "device-only memory of CUDA device 0: over efa by dmabuf;"
                                + " within the host from device to device",
                        "unified memory of CUDA device 0: over efa by staging through host"
                                + " memory; within the host by staging",
                        "device-only memory of Level Zero device 0: over efa by staging",
                        "device-only memory of Neuron device 0: over efa by address; within the host not at all");
    }

    @Test
    void infoSaysWhyADriverIsOfNoUse() {
        Jmpirun.Result info = Jmpirun.jmpi("info")
                .env("JMPI_ACCELERATORS", "cuda")
                .env("STAND_IN_ORDER", "cuInit=100")
                .run()
                .assertSuccess();

        assertThat(info.stdout())
                .contains("CUDA is installed but does not work", "CUDA_ERROR_NO_DEVICE")
                .doesNotContain("ROCm");
    }

    @Test
    void theCheckMovesEachKindAndPrintsItsRoute() {
        Jmpirun.Result check = Jmpirun.jmpi("info", "--check")
                .env("JMPI_LIBFABRIC", library)
                .run()
                .assertSuccess();

        assertThat(check.lines().stream().map(line -> line.strip().replaceAll(" +", " ")))
                .containsSubsequence(
                        "Between two processes, over sm:",
                        "host ok messages copied directly; windows one-sided",
                        "CUDA device ok messages device to device; windows by messages",
                        "CUDA unified ok messages staged through host memory; windows by messages",
                        "Between two processes, over ofi/efa:",
                        "host ok messages registered; windows one-sided",
                        "CUDA device ok messages registered by dmabuf; windows one-sided",
                        "CUDA unified ok messages staged through host memory; windows by messages",
                        "ROCm device ok messages registered by dmabuf; windows one-sided",
                        "Level Zero device ok messages staged through host memory; windows by messages");
    }

    @Test
    void theCheckFailsIfBytesAreLost() {
        Jmpirun.Result check = Jmpirun.jmpi("info", "--check")
                .env("JMPI_ACCELERATORS", "cuda")
                .env("STAND_IN_ORDER", "garbled-copies=1")
                .run()
                .assertExitCode(1);

        assertThat(check.stdout()).containsPattern("CUDA device +WRONG").containsPattern("host +ok");
    }

    @ParameterizedTest
    @CsvSource({
        "latency, device, cuda",
        "bibandwidth, managed, rocm",
        "allreduce, device, level-zero",
        "put-bandwidth, device, rocm",
        "get-latency, pinned, cuda",
        "accumulate, managed, cuda",
        "compare-and-swap, device, cuda"
    })
    void benchmarksValidateOnDevices(String name, String memory, String vendor) {
        String sizes = name.equals("compare-and-swap") ? "8" : "8K:64K";
        List<String> rows = Jmpirun.jmpi("bench", name, "--memory", memory, "-d", vendor, "-m", sizes)
                .args("--csv -c -i 3 --jit-warmup 0 --transport ofi".split(" "))
                .env("JMPI_LIBFABRIC", library)
                .run()
                .assertSuccess()
                .lines();

        assertThat(rows.stream().skip(1))
                .isNotEmpty()
                .allMatch(row -> row.matches(name + ",ofi/efa," + memory + ",.*,Pass"));
    }
}
