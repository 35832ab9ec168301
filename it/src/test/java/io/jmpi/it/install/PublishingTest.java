package io.jmpi.it.install;

import static io.jmpi.it.install.Published.VERSION;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathConstants;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.w3c.dom.Document;
import org.w3c.dom.NodeList;

/** The POMs, jars and archives that a release consists of. Needs the profile {@code dist}. */
class PublishingTest {
    private static final Path PARENT = Jmpirun.ROOT.resolve("pom.xml");
    private static final String APACHE = "apache.org/licenses/LICENSE-2.0";

    static final List<String> ARCHIVES = List.of(
            "launcher/target/jmpi-" + VERSION + ".tar.gz",
            "launcher/target/with-jdk/jmpi-" + VERSION + "-linux-" + System.getProperty("os.arch") + ".tar.gz");

    @Test
    void theBomManagesThePublishedArtifactsAndNothingElse() throws Exception {
        String managed = "dependencyManagement/dependencies/dependency/";

        assertThat(select(Published.BOM, managed + "artifactId"))
                .containsExactlyInAnyOrderElementsOf(
                        Published.ALL.stream().map(Published::artifact).toList());
        assertThat(select(Published.BOM, managed + "version")).containsOnly("${project.version}");
        assertThat(select(Published.BOM, "version")).containsExactly(VERSION);
        assertThat(select(Published.BOM, "*[self::parent or self::dependencies]"))
                .isEmpty();
        assertThat(select(Published.BOM, "*[self::name or self::description]")).hasSize(2);
    }

    @Test
    void everyModuleHasANameAndIsEitherInTheBomOrNeverPublished() throws Exception {
        List<String> published = Stream.concat(
                        Stream.of("bom"), Published.ALL.stream().map(Published::folder))
                .toList();
        List<String> modules = select(PARENT, "modules/module");

        assertThat(modules).containsAll(published);
        for (String module : modules) {
            Path pom = Jmpirun.ROOT.resolve(module, "pom.xml");
            assertThat(select(pom, "*[self::name or self::description]"))
                    .as(module)
                    .hasSize(2)
                    .noneMatch(String::isBlank);
            assertThat(select(pom, "properties/*[self::maven.install.skip or self::maven.deploy.skip]"))
                    .as(module)
                    .isEqualTo(published.contains(module) ? List.of() : List.of("true", "true"));
        }
    }

    @ParameterizedTest
    @FieldSource("io.jmpi.it.install.Published#ALL")
    void aJarComesWithItsSourcesAndNeitherHasTheTimeOfTheBuild(Published module) throws Exception {
        assertThat(entries(module.sources())).map(ZipEntry::getName).contains(module.type() + ".java");
        assertHasFixedTimes(module.sources());
        assertHasFixedTimes(module.jar());
    }

    @ParameterizedTest
    @FieldSource("io.jmpi.it.install.Published#PUBLIC")
    void aPublicJarHasJavadocOfItsPublicPackagesOnly(Published module) throws Exception {
        assertHasJavadoc(module);
        assertThat(entries(module.javadoc()))
                .map(ZipEntry::getName)
                .noneMatch(name -> name.matches(".*io/jmpi/(runtime|compat)/.*"));
    }

    @Full
    @ParameterizedTest
    @FieldSource("io.jmpi.it.install.Published#INTERNAL")
    void anInternalJarHasJavadoc(Published module) throws Exception {
        assertHasJavadoc(module);
    }

    @Test
    void theShadedJarCarriesTheLicencesOfWhatItHolds() throws IOException {
        try (FileSystem jar =
                FileSystems.newFileSystem(Published.PUBLIC.getFirst().jar())) {
            assertHasLicencesOfShadedCode(jar.getPath("META-INF/licenses"));
        }
    }

    @ParameterizedTest
    @FieldSource("ARCHIVES")
    void anArchiveCarriesItsLicencesAndNotTheTimeOfTheBuild(String archive, @TempDir Path folder) throws Exception {
        String root = "jmpi-" + VERSION;
        Jmpirun.command("tar", "-xzf", archive, "-C", folder.toString(), "--strip-components=1")
                .args(root + "/licenses", root + "/lib", root + "/share")
                .directory(Jmpirun.ROOT)
                .run()
                .assertSuccess();
        Path licenses = folder.resolve("licenses");

        assertHasLicencesOfShadedCode(licenses);
        assertThat(licenses.resolve("commons-io/LICENSE.txt")).content().contains("END OF TERMS AND CONDITIONS");
        assertThat(licenses.resolve("commons-io/NOTICE.txt")).content().contains("Apache Commons IO");
        assertThat(licenses.resolve("picocli/pom.xml")).content().contains("picocli", APACHE);
        assertThat(licenses.resolve("jspecify/pom.xml")).content().contains("jspecify", APACHE);
        try (Stream<Path> files = Files.walk(folder.resolve("lib"))) {
            assertThat(files.filter(Files::isRegularFile)
                            .map(jar -> jar.getFileName().toString()))
                    .filteredOn(jar -> !jar.startsWith("jmpi-"))
                    .isNotEmpty()
                    .allSatisfy(jar -> assertThat(licenses.resolve(jar.replaceFirst("-\\d.*", "")))
                            .isNotEmptyDirectory());
        }
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                assertThat(Files.getLastModifiedTime(file).toInstant())
                        .as("%s", file)
                        .isEqualTo(fixedTime().toInstant());
            }
        }
        assertThat(folder.resolve("share/man/man1/jmpirun.1")).content().doesNotContainPattern("\\d{4}-\\d\\d-\\d\\d");
    }

    private static void assertHasLicencesOfShadedCode(Path licenses) throws IOException {
        assertThat(Files.readString(licenses.resolve("Apache-2.0.txt")))
                .contains("Version 2.0", "END OF TERMS AND CONDITIONS");
        assertThat(Files.readString(licenses.resolve("netty/pom.xml"))).contains("netty-parent", APACHE);
        assertThat(Files.readString(licenses.resolve("jctools/pom.xml"))).contains("jctools-core", APACHE);
        assertThat(Files.readString(licenses.resolve("slf4j/LICENSE.txt"))).contains("QOS.ch");
    }

    private static void assertHasJavadoc(Published module) throws Exception {
        List<String> pages = entries(module.javadoc()).stream()
                .map(ZipEntry::getName)
                .filter(name -> name.endsWith(module.type() + ".html"))
                .toList();
        assertThat(pages).hasSize(1);
        try (FileSystem jar = FileSystems.newFileSystem(module.javadoc())) {
            assertThat(Files.readString(jar.getPath(pages.getFirst())))
                    .contains("class=\"block\"")
                    .doesNotContain("dc.created");
        }
        assertHasFixedTimes(module.javadoc());
    }

    private static void assertHasFixedTimes(Path jar) throws Exception {
        LocalDateTime fixed = fixedTime().toLocalDateTime();
        // The shade plugin keeps the times of Netty's classes, and has a constant of its own for the module descriptor.
        assertThat(entries(jar))
                .filteredOn(entry -> !entry.getName().matches("io/jmpi/runtime/netty/.*|module-info.class"))
                .isNotEmpty()
                .allSatisfy(entry -> assertThat(entry.getTimeLocal())
                        .as("%s in %s", entry, jar)
                        .isEqualTo(fixed));
    }

    private static OffsetDateTime fixedTime() throws Exception {
        return OffsetDateTime.parse(
                select(PARENT, "properties/project.build.outputTimestamp").getFirst());
    }

    private static List<ZipEntry> entries(Path jar) throws IOException {
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            return zip.stream().map(ZipEntry.class::cast).toList();
        }
    }

    /** The text of each element at an XPath below {@code project}. */
    private static List<String> select(Path pom, String path) throws Exception {
        Document document =
                DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(pom.toFile());
        NodeList nodes = (NodeList)
                XPathFactory.newInstance().newXPath().evaluate("/project/" + path, document, XPathConstants.NODESET);
        return IntStream.range(0, nodes.getLength())
                .mapToObj(index -> nodes.item(index).getTextContent())
                .toList();
    }
}
