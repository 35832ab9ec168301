package io.jmpi.it.device.nccl;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Holds every number in the binding's {@code NcclAbi} against what a C compiler reads in the real headers. The
 * functions' signatures are held by the stand-in, which is compiled against NCCL's.
 */
class NcclAbiTest {
    @TempDir
    Path folder;

    @Test
    void theBindingAgreesWithNccl() throws Exception {
        assertThat(disagreements("nccl.h", beliefs())).isEmpty();
    }

    /** Debian's RCCL predates nonblocking communicators. */
    @Test
    void theBindingAgreesWithRccl() throws Exception {
        List<String> older = beliefs().stream()
                .filter(belief -> !belief.matches(".*(Config|CONFIG|InProgress|NCCL_VERSION).*"))
                .toList();
        assertThat(older).hasSize(17);
        assertThat(disagreements("rccl/rccl.h", older)).isEmpty();
    }

    @Test
    void aWrongNumberIsNoticed() throws Exception {
        assertThat(disagreements("nccl.h", List.of("ncclSum == 0", "ncclMin == 2")))
                .containsExactly("ncclMin == 2");
    }

    /** C expressions that must be true. Reflection finds the numbers, so none can be left out. */
    private static List<String> beliefs() throws ReflectiveOperationException {
        List<String> beliefs = new ArrayList<>();
        for (Field constant : Class.forName("io.jmpi.accelerator.nccl.NcclAbi").getDeclaredFields()) {
            constant.setAccessible(true);
            beliefs.add(expressionFor(constant.getName()) + " == " + constant.getInt(null));
        }
        return beliefs;
    }

    private static String expressionFor(String name) {
        String lower = name.toLowerCase(Locale.ROOT);
        return switch (name) {
            case "NCCL_UNIQUE_ID_BYTES" -> "sizeof(ncclUniqueId)";
            case "CONFIG_BYTES" -> "(offsetof(ncclConfig_t, blocking) + sizeof(int) + 7) / 8 * 8";
            case "CONFIG_MAGIC" -> "(int) ((ncclConfig_t) NCCL_CONFIG_INITIALIZER).magic";
            case "CONFIG_VERSION" -> "NCCL_VERSION(2, 14, 0)";
            default ->
                name.startsWith("OFFSET_OF_")
                        ? "offsetof(ncclConfig_t, " + lower.substring("OFFSET_OF_".length()) + ")"
                        : Pattern.compile("_(.)")
                                .matcher(lower)
                                .replaceAll(letter -> letter.group(1).toUpperCase(Locale.ROOT));
        };
    }

    private List<String> disagreements(String header, List<String> beliefs) throws IOException {
        StringBuilder probe = new StringBuilder("#include <stddef.h>\n#include <stdio.h>\n#include <" + header + ">\n");
        probe.append("int main(void) {\n");
        beliefs.forEach(belief -> probe.append("if (!(%s)) puts(\"%1$s\");\n".formatted(belief)));
        Files.writeString(folder.resolve("probe.c"), probe.append("}\n"));

        // The guards leave out CUDA's short floats, which take further headers.
        Jmpirun gcc = Jmpirun.command("gcc", "-o", "probe", "probe.c", "-D__HIP_PLATFORM_AMD__")
                .args("-D__CUDA_FP16_H__", "-D__CUDA_BF16_H__", "-D__CUDA_FP8_H__");
        for (String headers : List.of("nccl", "rccl", "hip", "cuda", "cuda-runtime")) {
            try (Stream<Path> includes = Files.find(
                    Libfabrics.cache().resolve(headers + "-headers"), 3, (path, _) -> path.endsWith("include"))) {
                includes.forEach(include -> gcc.args("-isystem", include.toString()));
            }
        }
        gcc.directory(folder).run().assertSuccess();
        return Jmpirun.command(folder.resolve("probe").toString())
                .run()
                .assertSuccess()
                .lines();
    }
}
