package io.jmpi.it.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.accelerator.HmemAttributes;
import io.jmpi.accelerator.Vendor;
import io.jmpi.it.Libfabrics;
import java.io.File;
import java.io.IOException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds every number in the binding's {@code Abi} class against what a C compiler reads in the headers. */
class AbiTest {
    private static final Path DEBIAN_HEADERS = Path.of("/usr/include");

    @TempDir
    Path folder;

    /** The installed headers, and any include folders listed in {@code JMPI_TEST_LIBFABRIC_HEADERS}. */
    static Stream<Path> headers() {
        String extra = System.getenv().getOrDefault("JMPI_TEST_LIBFABRIC_HEADERS", "");
        return Stream.concat(
                Stream.of(DEBIAN_HEADERS, Libfabrics.cache().resolve("libfabric-2-headers/include")),
                Stream.of(extra.split(File.pathSeparator))
                        .filter(name -> !name.isEmpty())
                        .map(name -> Path.of(name).toAbsolutePath()));
    }

    @ParameterizedTest
    @MethodSource("headers")
    void bindingAgreesWithHeaders(Path headers) throws Exception {
        // Otherwise the compiler would quietly take the system's.
        assertThat(headers.resolve("rdma/fabric.h"))
                .as("headers that bin/test installs")
                .isRegularFile();

        assertThat(disagreements(headers)).isEmpty();
    }

    @Test
    void changedHeadersAreNoticed() throws Exception {
        Path headers = Files.createDirectory(folder.resolve("include"));
        Child.run(folder, "cp", "-r", DEBIAN_HEADERS.resolve("rdma").toString(), headers.toString());
        Path fabric = headers.resolve("rdma/fabric.h");
        Files.writeString(
                fabric,
                Files.readString(fabric)
                        .replaceFirst("#define FI_ORDER_SAS\\s.*", "#define FI_ORDER_SAS 7")
                        .replaceFirst("size_t\\s+inject_size;", "int inject_size;")
                        .replaceFirst("size_t\\s+max_msg_size;", "size_t planted, max_msg_size;")
                        .replaceFirst("internal\\[8];", "internal[9];"));

        assertThat(disagreements(headers))
                .containsExactlyInAnyOrder(
                        "FI_ORDER_SAS is 7, not 256",
                        "member_size(struct fi_tx_attr, inject_size) is 4, not 8",
                        "offsetof(struct fi_ep_attr, max_msg_size) is 24, not 16",
                        "sizeof(struct fi_context2) is 72, not 64");
    }

    private List<String> disagreements(Path headers) throws Exception {
        Map<String, Long> beliefs = beliefsOfBinding(versionOf(headers));
        List<String> expressions = List.copyOf(beliefs.keySet());
        Files.write(
                folder.resolve("abi-expressions.inc"),
                expressions.stream().map(e -> "PRINT(" + e + ")").toList());
        Path source = Path.of(System.getProperty("jmpi.test.root"), "it/src/test/c/abi-probe.c");
        Child.run(folder, "gcc", "-I", headers.toString(), "-I.", "-o", "abi-probe", source.toString());
        List<String> facts = Child.run(folder, "./abi-probe");

        assertThat(facts).hasSameSizeAs(expressions);
        List<String> disagreements = new ArrayList<>();
        for (int i = 0; i < facts.size(); i++) {
            long belief = beliefs.get(expressions.get(i));
            if (Long.parseLong(facts.get(i)) != belief) {
                disagreements.add(expressions.get(i) + " is " + facts.get(i) + ", not " + belief);
            }
        }
        return disagreements;
    }

    private static int versionOf(Path headers) throws IOException {
        Matcher version = Pattern.compile("FI_MAJOR_VERSION (\\d+)\\s+#define FI_MINOR_VERSION (\\d+)")
                .matcher(Files.readString(headers.resolve("rdma/fabric.h")));
        assertThat(version.find()).isTrue();
        return Integer.parseInt(version.group(1)) << 16 | Integer.parseInt(version.group(2));
    }

    /** The first version whose headers have a constant. */
    private static int since(Field constant) throws ReflectiveOperationException {
        int version = 0;
        for (Annotation since : constant.getAnnotations()) {
            for (String part : List.of("major", "minor")) {
                Method number = since.annotationType().getMethod(part);
                number.setAccessible(true);
                version = version << 16 | (int) number.invoke(since);
            }
        }
        return version;
    }

    /** C expressions with the values that the binding relies on. Reflection finds them, so none can be left out. */
    private static Map<String, Long> beliefsOfBinding(int version) throws ReflectiveOperationException {
        Class<?> abi = Class.forName("io.jmpi.ofi.abi.Abi");
        Object room = read(abi.getDeclaredField("STRUCT_ROOM"), null);
        Map<String, Long> beliefs = new LinkedHashMap<>();
        for (Field constant : abi.getDeclaredFields()) {
            if (since(constant) > version) {
                continue;
            }
            String name = constant.getName();
            Object value = read(constant, null);
            if (value instanceof Record member) {
                Object type = component(member, "type");
                String arguments = "(" + type + ", " + component(member, "member") + ")";
                believe(beliefs, "offsetof" + arguments, component(member, "offset"));
                believe(beliefs, "member_size" + arguments, component(member, "size"));
                beliefs.put("sizeof(" + type + ") <= " + room, 1L);
            } else if (name.startsWith("SIZEOF_")) {
                String struct = name.substring("SIZEOF_".length()).toLowerCase(Locale.ROOT);
                believe(beliefs, "sizeof(struct " + struct + ")", value);
            } else if (!name.equals("STRUCT_ROOM")) {
                believe(beliefs, name, value);
            }
        }
        believe(beliefs, "FI_HMEM_SYSTEM", HmemAttributes.HOST.iface());
        believe(beliefs, "FI_HMEM_DEVICE_ONLY", HmemAttributes.FI_HMEM_DEVICE_ONLY);
        believe(beliefs, "FI_HMEM_HOST_ALLOC", HmemAttributes.FI_HMEM_HOST_ALLOC);
        for (Vendor vendor : Vendor.values()) {
            believe(beliefs, vendor.ifaceName(), vendor.iface());
        }
        return beliefs;
    }

    private static void believe(Map<String, Long> beliefs, String expression, Object value) {
        assertThat(beliefs.put(expression, ((Number) value).longValue()))
                .as("an earlier entry for " + expression)
                .isNull();
    }

    private static Object component(Record record, String name) throws ReflectiveOperationException {
        return read(record.getClass().getDeclaredField(name), record);
    }

    private static Object read(Field field, Object owner) throws IllegalAccessException {
        field.setAccessible(true);
        return field.get(owner);
    }
}
