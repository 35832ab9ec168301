package io.jmpi.it.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What {@code jmpi info} says about kernels, IPC and streams, on a host with CUDA. */
class HostCheckTest {
    @Test
    void oneGpuAndNoLibfabricAreEnoughForEveryCheck() {
        Jmpirun.Result check = info("--check")
                .env("STAND_IN_GPUS", "0")
                .env("JMPI_LIBFABRIC", "/absent/libfabric.so")
                .run()
                .assertSuccess();

        assertThat(rows(check))
                .containsSubsequence(
                        "Between two processes, over sm:",
                        "CUDA IPC ok each process read the other's memory, on one GPU",
                        "CUDA kernels ok 84 reductions ran on the device, and gave the CPU's bits",
                        "Between two processes, over tcp:",
                        "CUDA device ok messages staged through host memory; windows by messages",
                        "CUDA kernels ok 84 reductions ran on the device, and gave the CPU's bits");
        assertThat(rows(check))
                .filteredOn(row -> row.startsWith("CUDA streams ok"))
                .hasSize(2);
        assertThat(check.stdout()).containsPattern("CUDA kernel speed +measured .* GB/s, which is \\d+% of a copy's");
    }

    @Full
    @Test
    void aWrongKernelFailsTheCheck() {
        Jmpirun.Result check = checkWithOrder("garbled-kernels=1").assertExitCode(1);

        assertThat(check.stdout())
                .containsPattern("CUDA device +ok")
                .containsPattern("CUDA kernels +WRONG +SUM of .* gave other bits than the CPU")
                .doesNotContain("kernel speed");
    }

    @Full
    @Test
    void refusedKernelsAreSlowAndNotWrong() {
        Jmpirun.Result check = checkWithOrder("refused-ptx=1").assertSuccess();

        assertThat(check.stdout())
                .containsPattern("CUDA kernels +slow +CUDA device 0 cannot load the kernel")
                .containsPattern("CUDA streams +ok");
    }

    @Full
    @Test
    void refusedIpcIsSlowAndNotWrong() {
        Jmpirun.Result check = checkWithOrder("cuIpcGetMemHandle=801").assertSuccess();

        assertThat(check.stdout()).containsPattern("CUDA IPC +slow").containsPattern("CUDA kernels +ok");
    }

    @Full
    @Test
    void callsThatWaitForTheirStreamAreSlowAndNotWrong() {
        Jmpirun.Result check = checkWithOrder("blocking-queries=1").assertSuccess();

        assertThat(check.stdout()).containsPattern("CUDA streams +slow").doesNotContainPattern("CUDA streams +ok");
    }

    @Full
    @Test
    void tcpIsCheckedIfTheOnlyProviderReachesNoOtherHost() {
        Jmpirun.Result check = info("--check")
                .env("JMPI_ACCELERATORS", "none")
                .env("FI_PROVIDER", "shm")
                .run()
                .assertSuccess();

        assertThat(check.lines()).contains("Between two processes, over tcp:");
    }

    @Test
    void infoSaysWhetherTheKernelsLoad() {
        assertThat(rows(info().run().assertSuccess())).contains("kernels load on CUDA device 0");

        Jmpirun.Result refused = info().env("STAND_IN_ORDER", "refused-ptx=1").run();

        assertThat(rows(refused.assertSuccess())).contains("kernels do not load on CUDA device 0");
        assertThat(refused.stdout()).contains("is reduced on the host", "the stand-in was ordered to refuse");
    }

    @Full
    @Test
    void infoSaysWhyMemoryIsStagedWithinTheHost() {
        Jmpirun.Result info =
                info().env("STAND_IN_ORDER", "cuIpcGetMemHandle=801").run();

        assertThat(info.assertSuccess().stdout())
                .containsPattern("device-only .* within the host by staging through host memory, because .*cuIpcGet");
    }

    private static Jmpirun.Result checkWithOrder(String order) {
        return info("--check")
                .env("JMPI_TRANSPORT", "sm,tcp")
                .env("STAND_IN_ORDER", order)
                .run();
    }

    private static Jmpirun info(String... options) {
        return Jmpirun.jmpi("info").args(options).env("JMPI_ACCELERATORS", "cuda");
    }

    private static List<String> rows(Jmpirun.Result result) {
        return result.lines().stream()
                .map(line -> line.strip().replaceAll(" +", " "))
                .toList();
    }
}
