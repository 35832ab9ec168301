package io.jmpi.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.MethodModel;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

/** Fails if a module uses the annotation without the step of the build, or if a new JDK inlines longer methods. */
class DontInlineTest {
    @Test
    void everyMarkedMethodInTheJarsIsTooLongForThisJvmToInline() throws IOException {
        int longestInlined = Integer.parseInt(ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .getVMOption("FreqInlineSize")
                .getValue());
        List<MethodModel> marked = new ArrayList<>();
        try (Stream<Path> files = Files.list(Jmpirun.ROOT.resolve("launcher/target/lib"))) {
            for (Path jar : files.filter(file -> file.getFileName().toString().startsWith("jmpi-"))
                    .toList()) {
                marked.addAll(markedMethodsIn(jar));
            }
        }

        assertThat(marked)
                .isNotEmpty()
                .allSatisfy(method -> assertThat(method.findAttribute(Attributes.code())
                                .orElseThrow()
                                .codeLength())
                        .as("%s.%s", method.parent().orElseThrow().thisClass().asInternalName(), method.methodName())
                        .isGreaterThan(longestInlined));
    }

    private static List<MethodModel> markedMethodsIn(Path jar) throws IOException {
        List<MethodModel> methods = new ArrayList<>();
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            for (ZipEntry entry : zip.stream()
                    .filter(each -> each.getName().endsWith(".class"))
                    .toList()) {
                methods.addAll(ClassFile.of()
                        .parse(zip.getInputStream(entry).readAllBytes())
                        .methods());
            }
        }
        methods.removeIf(method -> method.findAttribute(Attributes.runtimeInvisibleAnnotations()).stream()
                .flatMap(all -> all.annotations().stream())
                .noneMatch(annotation -> annotation.className().equalsString("Lio/jmpi/sys/DontInline;")));
        return methods;
    }
}
