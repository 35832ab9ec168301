package io.jmpi.it.efa;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Mpi;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.efa.SimulatedEfa.Control;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the user is told about a host's EFA NICs: by errors, by warnings and by {@code jmpi info}. */
class NicAdviceTest {
    private static final SimulatedP5 P5 = SimulatedP5.newest();

    @TempDir
    Path folder;

    /** Four thread ranks on two hosts, which print their transport. */
    private static Jmpirun job() {
        return P5.withoutGpus(Jmpirun.java("-XX:TieredStopAtLevel=1", "-Djmpi.simulated.hosts=2")
                        .program(Ranks.class))
                .env(Control.CARDS.variable(), "4");
    }

    /** Runs a command in a mount namespace, after these lines of the shell. */
    private static Jmpirun after(String lines, Jmpirun command) {
        return command.prefix("unshare", "-rm", "sh", "-ec", lines + "; exec \"$@\"", "sh");
    }

    private Jmpirun withLibraryOfAws(String lib, Jmpirun command) throws IOException {
        Path aws = Files.createDirectories(folder.resolve("amazon/efa", lib));
        Files.createSymbolicLink(aws.resolve("libfabric.so.1"), P5.efa().library());
        // The JDK may be under /opt, so what is there stays.
        return after("mount -t overlay -o lowerdir=" + folder + ":/opt none /opt", command);
    }

    private static void assertWarnsOnce(Jmpirun job, String transport, String... phrases) {
        Jmpirun.Result result = job.run().assertSuccess();

        assertThat(result.lines()).containsExactly(transport);
        assertThat(result.stderr()).containsOnlyOnce("WARNING").contains(phrases);
    }

    private static void assertSilent(Jmpirun job, String transport) {
        Jmpirun.Result result = job.run().assertSuccess();

        assertThat(result.lines()).containsExactly(transport);
        assertThat(result.stderr()).doesNotContain("WARNING");
    }

    /** The front passes calls on to a real library, but as one without the provider, it does not need libefa. */
    private String libraryWithoutEfa() throws IOException {
        Files.createSymbolicLink(
                folder.resolve("libfront.so.behind"), Libfabrics.all().getLast().library());
        return Files.copy(Jmpirun.ROOT.resolve("it/target/doubles/front/libfront.so"), folder.resolve("libfront.so"))
                .toString();
    }

    @Test
    void aLibraryWithoutTheProviderIsNamed() throws IOException {
        assertWarnsOnce(
                job().env("JMPI_LIBFABRIC", libraryWithoutEfa()),
                "ofi/tcp",
                "uses libfabric's tcp provider",
                "libfront.so) was built without the efa provider",
                "/opt/amazon/efa");
    }

    @Test
    void theLibraryOfAwsIsTheCureWhereItIsInstalled() throws IOException {
        assertWarnsOnce(
                withLibraryOfAws("lib", job().env("JMPI_LIBFABRIC", libraryWithoutEfa())),
                "ofi/tcp",
                "without the efa provider. Set JMPI_LIBFABRIC to AWS's, /opt/amazon/efa/lib/libfabric.so.1");
    }

    @Test
    void aVariableThatHidesTheNicsIsNamed() {
        assertWarnsOnce(job().env("FI_PROVIDER", "^efa"), "ofi/tcp", "FI_PROVIDER=^efa hides", "Unset");
        assertWarnsOnce(job().env("FI_EFA_IFACE", "eth0"), "ofi/tcp", "FI_EFA_IFACE=eth0 names none", "Unset");
    }

    @Test
    void missingDeviceFilesAreToldFromOtherCauses() {
        String ownDev = "mount --rbind /dev " + folder + "; mount -t tmpfs none /dev; ln -s " + folder + "/* /dev;"
                + " rm -f /dev/infiniband";
        String noNics = Control.CARDS.variable();

        assertWarnsOnce(after(ownDev, job().env(noNics, "0")), "ofi/tcp", "docker run --device /dev/infiniband");
        assertWarnsOnce(
                after(ownDev + "; mkdir /dev/infiniband; touch /dev/infiniband/uverbs0", job().env(noNics, "0")),
                "ofi/tcp",
                "accepts none of the NICs",
                "ibv_devices");
    }

    @Test
    void plainTcpBesideNicsThatAllFailGivesTheFailure() {
        assertWarnsOnce(
                job().env(Control.CARDS_BROKEN.variable(), "15"),
                "tcp",
                "uses plain tcp",
                "rank 0 cannot use its host's EFA NICs: NIC efa_0 does not open");
    }

    @Test
    void aHostWhoseLinksAreAllDownTakesTcp() {
        assertWarnsOnce(job().env(Control.CARDS_DOWN.variable(), "15"), "tcp", "The link of every EFA NIC is down");
    }

    @ParameterizedTest
    @CsvSource({"JMPI_PROVIDER,tcp,ofi/tcp", "JMPI_OFI_NICS,lo,ofi/tcp", "JMPI_TRANSPORT,'sm,tcp',tcp"})
    void aJobThatAsksForTcpGetsNoWarning(String variable, String value, String transport) {
        assertSilent(job().env(variable, value), transport);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "efa_0,efa_1|NIC efa_1 does not open",
                "efa_0,efa_2|The link of NIC efa_2 is down",
                "efa_0,efa_9|no NIC \"efa_9\" that libfabric",
                "efa_0,lo|The NICs efa_0 and lo need the providers efa and tcp"
            })
    void aNamedNicThatCannotBeUsedIsAnError(String nics, String message) {
        Jmpirun job = job().env("JMPI_OFI_NICS", nics)
                .env(Control.CARDS_BROKEN.variable(), "2")
                .env(Control.CARDS_DOWN.variable(), "4");

        assertThat(job.run().assertExitCode(1).stderr()).contains(message).doesNotContain("plain tcp");
    }

    @ParameterizedTest
    @CsvSource({"lib64,false,ofi/efa", "lib,false,ofi/efa", "lib,true,ofi/tcp"})
    void theLibraryOfAwsComesAfterTheUsersPathAndBeforeTheSystems(String lib, boolean hasPath, String transport)
            throws IOException {
        Jmpirun job = job().env("JMPI_LIBFABRIC", null);
        if (hasPath) {
            job.env(
                    "LD_LIBRARY_PATH",
                    Libfabrics.all().getLast().library().getParent().toString());
        }

        assertThat(withLibraryOfAws(lib, job).run().assertSuccess().lines()).containsExactly(transport);
    }

    @Test
    void infoShowsTheNicsOfEachGpuAndWhy() {
        List<String> lines = P5.withGpus("6,1", Jmpirun.jmpi("info"))
                .env(Control.CARDS_BROKEN.variable(), "3")
                .env(Control.CARDS_DOWN.variable(), Integer.toString(1 << 5))
                .run()
                .lines();

        assertThat(lines)
                .contains(
                        "  CUDA device 0 at 0000:a7:00.0: efa_24, efa_25, efa_26, efa_27"
                                + " (under the same PCI bridge, 0000:a1:00.0)",
                        "  CUDA device 1 at 0000:57:00.0: efa_4, efa_6, efa_7"
                                + " (under the same PCI bridge, 0000:51:00.0)",
                        "  Jobs leave out the EFA NICs whose link is down: efa_5.")
                .anyMatch(line -> line.startsWith("  Jobs leave out the EFA NICs that do not open: efa_0, efa_1. "));
    }

    @Test
    void infoShowsTheNicsOfEachNumaNodeWithoutGpus() {
        assertThat(P5.withoutGpus(Jmpirun.jmpi("info")).run().assertSuccess().stdout())
                .containsPattern("cores of NUMA node 0: efa_0, .*, efa_15 \\(on NUMA node 0\\)")
                .containsPattern("cores of NUMA node 1: efa_16, .*, efa_31 \\(on NUMA node 1\\)");
    }

    @Test
    void infoSaysWhyTheNicsAreUnusableAndChecksNamedOnes() {
        Jmpirun info =
                P5.withoutGpus(Jmpirun.jmpi("info")).env("FI_PROVIDER", "tcp").env("JMPI_OFI_NICS", "absent0");

        assertThat(info.run().stdout())
                .contains("Jobs cannot use the EFA NICs, because FI_PROVIDER=tcp hides", "no NIC \"absent0\"");
    }

    static final class Ranks {
        public static void main(String[] args) {
            Mpi.runThreads(4, mpi -> {
                mpi.world().barrier();
                if (mpi.world().rank() == 0) {
                    System.out.println(mpi.transportTo(1));
                }
            });
        }
    }
}
