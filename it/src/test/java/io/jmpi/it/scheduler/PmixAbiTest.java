package io.jmpi.it.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds every field of {@code PmixAbi}, and each function's signature, against what a C compiler reads. */
class PmixAbiTest {
    /** With the plain C types that the binding passes. The compiler refuses any that contradicts the header's. */
    private static final String PROGRAM = """
            #include <pmix.h>
            #include <stddef.h>
            #include <stdio.h>

            int PMIx_Init(pmix_proc_t *, pmix_info_t *, unsigned long);
            int PMIx_Put(unsigned char, const char *, pmix_value_t *);
            int PMIx_Commit(void);
            int PMIx_Fence(const pmix_proc_t *, unsigned long, const pmix_info_t *, unsigned long);
            int PMIx_Get(const pmix_proc_t *, const char *, const pmix_info_t *, unsigned long, pmix_value_t **);
            int PMIx_Abort(int, const char *, pmix_proc_t *, unsigned long);
            int PMIx_Finalize(const pmix_info_t *, unsigned long);
            const char *PMIx_Error_string(int);
            _Static_assert(sizeof(pmix_rank_t) == 4 && sizeof(pmix_data_type_t) == 2, "widths");

            int main(void) {
            %s}
            """;

    /** PMIx 4 of Debian 12, and PMIx 5 of Debian 13. */
    static Stream<Path> headers() {
        String machine = System.getProperty("os.arch").replace("amd64", "x86_64");
        return Stream.of(
                Path.of("/usr/lib", machine + "-linux-gnu", "pmix2/include"),
                Libfabrics.cache().resolve("pmix-5-headers/include"));
    }

    @ParameterizedTest
    @MethodSource("headers")
    void bindingAgreesWithHeaders(Path headers, @TempDir Path folder) throws Exception {
        assertThat(headers.resolve("pmix.h"))
                .as("headers that bin/test installs")
                .isRegularFile();
        StringBuilder statements = new StringBuilder();
        List<String> expected = new ArrayList<>();
        for (Field field :
                Class.forName("io.jmpi.runtime.bootstrap.scheduler.PmixAbi").getDeclaredFields()) {
            if (!field.isSynthetic()) {
                field.setAccessible(true);
                expected.add(field.getName() + " " + field.get(null));
                statements.append(printing(field));
            }
        }
        Files.writeString(folder.resolve("probe.c"), PROGRAM.formatted(statements));
        Jmpirun.command("gcc", "-I" + headers, "probe.c", "-o", "probe")
                .directory(folder)
                .run()
                .assertSuccess();

        assertThat(Jmpirun.command(folder.resolve("probe").toString()).run().lines())
                .isNotEmpty()
                .isEqualTo(expected);
    }

    /** A field is named after a macro, or is {@code STRUCT_MEMBER} or {@code STRUCT_BYTES}. */
    private static String printing(Field field) {
        String name = field.getName();
        if (field.getType() == String.class) {
            return "printf(\"%s %%s\\n\", %s);\n".formatted(name, name);
        }
        String[] words = name.toLowerCase(Locale.ROOT).split("_", 2);
        String struct = "pmix_" + words[0] + "_t";
        String value = words[0].equals("pmix")
                ? name
                : words[1].equals("bytes") ? "sizeof(" + struct + ")" : "offsetof(" + struct + ", " + words[1] + ")";
        return "printf(\"%s %%d\\n\", (int) (%s));\n".formatted(name, value);
    }
}
