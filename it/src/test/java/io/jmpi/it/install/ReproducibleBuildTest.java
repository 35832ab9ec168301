package io.jmpi.it.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Builds two copies of the checkout, and deploys each to a folder. A failure leaves both there to be compared. */
@Full
class ReproducibleBuildTest {
    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    @Test
    @Timeout(1860)
    void twoBuildsPublishTheSameBytesInAnyFolderTimeZoneAndUmask() throws Exception {
        Path here = folder.resolve("first");
        Path there = folder.resolve("second/elsewhere");
        try (Running one = release(here, "UTC", "022");
                Running other = release(there, "Asia/Tokyo", "002")) {
            one.await().assertSuccess();
            other.await().assertSuccess();
        }
        Map<String, String> first = digests(here);
        Map<String, String> second = digests(there);

        List<String> expected = new ArrayList<>(List.of("jmpi-parent.pom", "jmpi-bom.pom"));
        expected.addAll(PublishingTest.ARCHIVES);
        for (Published module : Published.ALL) {
            Stream.of(".pom", ".jar", "-sources.jar", "-javadoc.jar")
                    .forEach(end -> expected.add(module.artifact() + end));
        }
        assertThat(first).containsOnlyKeys(expected);
        assertThat(expected)
                .as("the files that differ in %s", folder)
                .filteredOn(name -> !first.get(name).equals(second.get(name)))
                .isEmpty();
    }

    private static Running release(Path place, String zone, String umask) throws IOException {
        Path checkout = Files.createDirectories(place.resolve("jmpi"));
        Path deployed = place.resolve("deployed");
        String script = """
                umask "$1"
                tar -c -C "$0" --exclude=target --exclude=.git . | tar -x --touch --no-same-permissions
                shift
                exec mvn -B -q -Pdist -Dmaven.test.skip=true -Ddoubles.skip=true -Dmaven.install.skip=true "$@" deploy
                """;
        return Jmpirun.command("sh", "-ec", script, Jmpirun.ROOT.toString(), umask)
                .args("-Dmaven.repo.local=" + Published.repositoryWithoutJmpi(place.resolve("repository")))
                .args("-DaltDeploymentRepository=folder::" + deployed.toUri())
                .env("TZ", zone)
                .env("MAVEN_OPTS", "-XX:TieredStopAtLevel=1")
                .directory(checkout)
                .deadline(Duration.ofMinutes(30))
                .start();
    }

    /** The digest of each published file, by its name without the version. */
    private static Map<String, String> digests(Path place) throws IOException, NoSuchAlgorithmException {
        Map<String, String> digests = new TreeMap<>();
        try (Stream<Path> files = Files.walk(place.resolve("deployed"))) {
            for (Path file : files.filter(each -> each.toString().matches(".*\\.(jar|pom)"))
                    .toList()) {
                digests.put(file.getFileName().toString().replaceFirst("-\\d[-.\\d]*\\d", ""), digest(file));
            }
        }
        for (String archive : PublishingTest.ARCHIVES) {
            digests.put(archive, digest(place.resolve("jmpi", archive)));
        }
        return digests;
    }

    private static String digest(Path file) throws IOException, NoSuchAlgorithmException {
        return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(file)));
    }
}
