package io.jmpi.it.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.accelerator.ReductionSpec;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import io.jmpi.sys.NativeMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** NVIDIA's assembler compiles the very text that the driver was given, for every kernel. */
class PtxasTest {
    private static final Path PTXAS = Libfabrics.cache().resolve("ptxas/bin/ptxas");
    private static final List<ReductionSpec> SPECS = KernelFixture.specs();

    @Test
    void everyKernelCompilesForEachArchitectureAndKeepsItsValuesInRegisters(@TempDir Path folder) throws IOException {
        assertThat(PTXAS).as("ptxas, which bin/test installs").isExecutable();
        Files.writeString(folder.resolve("all.ptx"), joinModules());

        List<Jmpirun.Running> runs = Stream.of("sm_70", "sm_80", "sm_90", "sm_100")
                .map(target -> Jmpirun.command(PTXAS.toString(), "-arch", target, "-v", "-o", target, "all.ptx")
                        .directory(folder)
                        .start())
                .toList();
        try {
            for (Jmpirun.Running run : runs) {
                assertThat(run.await().assertSuccess().stderr().lines().filter(line -> line.contains("stack frame")))
                        .hasSize(SPECS.size() + 1)
                        .allMatch(line -> line.strip().startsWith("0 bytes stack frame, 0 bytes spill stores"));
            }
        } finally {
            runs.forEach(Jmpirun.Running::close);
        }
    }

    /** One module is quicker to compile than many. */
    static String joinModules() {
        try (KernelFixture gpu = new KernelFixture()) {
            gpu.device.loadCopyKernel();
            StringBuilder all = new StringBuilder(lastLoaded());
            String header = all.substring(0, all.indexOf(".visible"));
            for (ReductionSpec spec : SPECS) {
                gpu.device.loadReduction(spec);
                assertThat(lastLoaded()).startsWith(header);
                all.append(lastLoaded().substring(header.length()));
            }
            return all.toString();
        }
    }

    private static String lastLoaded() {
        return NativeMemory.getString(StandIn.callIn("libcuda.so.1", "stand_in_last_ptx"));
    }
}
