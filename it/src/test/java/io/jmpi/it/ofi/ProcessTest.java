package io.jmpi.it.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Libfabrics;
import java.io.File;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What libfabric does to a JVM in which the user has set nothing. */
class ProcessTest {
    private static final Map<String, String> ON_LOOPBACK = Map.of("FI_TCP_IFACE", "lo");
    private static final int KILLED_BY_SIGTERM = 128 + 15;

    private static final String NIC = "ip link add nic type veth peer name switch;"
            + " ip address add 10.9.8.7/24 dev nic; ip link set switch up; ip link set nic up;"
            + " until ip link show nic | grep -q 'state UP'; do sleep 0.05; done";

    @TempDir
    Path folder;

    @ParameterizedTest
    @MethodSource(Fabric.ALL)
    void jvmKeepsItsSignalsAndStaysReachable(Fabric fabric) throws Exception {
        List<String> command =
                scenario("faultThenServe", fabric, "-XX:CompileCommand=quiet", Scenarios.Faults.KEEP_INTERPRETED);
        try (Child child = new Child(folder, ON_LOOPBACK, command);
                Station station = fabric.open()) {
            String name = child.readLine();
            assertThat(name).matches("\\p{XDigit}+");
            assertThat(fabric.regions()).hasSize(fabric.provider().equals("shm") ? 2 : 0);

            long peer = station.endpoint.insert(HexFormat.of().parseHex(name));
            MemorySegment message = station.allocate(64);
            message.setString(0, "still there");
            long send = station.newContext();
            Station.post(() -> station.endpoint.send(message.address(), 64, 0, peer, send), station);
            Station.pollUntil(() -> station.ended(send), station);
            assertThat(child.readLine()).isEqualTo("still there");

            child.terminate();
            assertThat(child.awaitExit(KILLED_BY_SIGTERM)).containsExactly("hook ran");
        } finally {
            fabric.regions().forEach(File::delete);
        }
    }

    /** Not so in 1.17, whose handler is live for a few instructions before it knows where to pass signals on to. */
    @Test
    void firstShmEndpointOpensWhileAnotherThreadFaults() throws Exception {
        Fabric fabric = new Fabric(Libfabrics.all().getLast(), "shm");
        List<String> command =
                scenario("openWhileFaulting", fabric, "-XX:CompileCommand=quiet", Scenarios.Faults.KEEP_INTERPRETED);

        assertThat(Child.run(folder, ON_LOOPBACK, command)).containsExactly("opened");
    }

    @Test
    void systemLibraryIsTheDefaultAndTheUsersVariablesStand() throws Exception {
        List<String> command = Child.java(List.of(), Scenarios.class, "showEnvironment", "", "tcp", 0);

        List<String> lines = Child.run(folder, Map.of("FI_OFI_RXM_MSG_RX_SIZE", "77"), command);

        assertThat(lines.getFirst())
                .isEqualTo(Libfabrics.all().getFirst().library().toRealPath().toString());
        assertThat(lines.stream().filter(line -> line.startsWith("FI_")))
                .contains("FI_OFI_RXM_MSG_RX_SIZE=77", "FI_MR_CACHE_MONITOR=disabled", "FI_EFA_MR_CACHE_ENABLE=0");
    }

    @ParameterizedTest
    @MethodSource(Fabric.ALL)
    void trafficNeedsNoThreadAndAllocatesNothing(Fabric fabric) throws Exception {
        // C1 has no escape analysis to hide a wrapper. Compiler threads that come and go would upset the count.
        List<String> command = scenario(
                "measureFootprint", fabric, "-XX:TieredStopAtLevel=1", "-XX:-UseDynamicNumberOfCompilerThreads");

        assertThat(Child.run(folder, ON_LOOPBACK, command)).containsExactly("threads: 0", "bytes: 0");
    }

    @ParameterizedTest
    @MethodSource(Fabric.LIBRARIES)
    void tcpListensOnLoopbackOnlyWhenAsked(Libfabrics.Installed installed) throws Exception {
        Fabric tcp = new Fabric(installed, "tcp");

        assertThat(isolated(NIC, "listenForOtherHosts", tcp, Map.of()))
                .singleElement()
                .asString()
                .startsWith("10.9.8.7:");
        for (Map<String, String> variables : List.of(Map.<String, String>of(), Map.of("FI_TCP_IFACE", "nic"))) {
            assertThat(isolated(NIC, "listenOnLoopback", tcp, variables))
                    .singleElement()
                    .asString()
                    .startsWith("127.0.0.1:");
        }
    }

    @ParameterizedTest
    @MethodSource(Fabric.LIBRARIES)
    void tcpListensOnTheAddressGivenUnlessTheUserNamesANic(Libfabrics.Installed installed) throws Exception {
        Fabric tcp = new Fabric(installed, "tcp");
        String twoNics = NIC + "; ip address add 10.6.5.4/24 dev switch";

        assertThat(isolated(twoNics, "listenOnSecondNic", tcp, Map.of()))
                .hasSize(2)
                .allMatch(socket -> socket.startsWith("10.6.5.4:"));
        assertThat(isolated(twoNics, "listenOnSecondNic", tcp, Map.of("FI_TCP_IFACE", "nic")))
                .hasSize(2)
                .allMatch(socket -> socket.startsWith("10.9.8.7:"));
    }

    @ParameterizedTest
    @MethodSource(Fabric.LIBRARIES)
    void providerHiddenByTheUsersFilterSaysSo(Libfabrics.Installed installed) throws Exception {
        List<String> command = scenario("tryToOpen", new Fabric(installed, "tcp"));

        assertThat(Child.run(folder, Map.of("FI_PROVIDER", "shm"), command))
                .singleElement()
                .asString()
                .contains("no usable provider \"tcp\"", "Available: shm", "FI_PROVIDER=shm");
    }

    @ParameterizedTest
    @MethodSource(Fabric.LIBRARIES)
    void smallOrReadOnlyShmIsAnError(Libfabrics.Installed installed) throws Exception {
        for (String options : List.of("size=1m", "size=64g,ro")) {
            assertThat(isolated(mountShm(options), "tryToOpen", new Fabric(installed, "shm"), Map.of()))
                    .singleElement()
                    .asString()
                    .contains("/dev/shm has", "--shm-size");
        }
    }

    @ParameterizedTest
    @MethodSource(Fabric.LIBRARIES)
    void shmThatFillsUpLaterDoesNotHarmOpenEndpoints(Libfabrics.Installed installed) throws Exception {
        // The provider wants room for a region per core. Without CMA, large messages pass through the region too.
        String setUp = mountShm("size=$(( ($(getconf _NPROCESSORS_ONLN) + 2) * 16 ))m");

        List<String> lines =
                isolated(setUp, "sendInFullShm", new Fabric(installed, "shm"), Map.of("FI_SHM_DISABLE_CMA", "1"));

        assertThat(lines).hasSize(4).startsWith("free: 0", "mismatch: -1", "mismatch: -1");
        assertThat(lines.getLast()).contains("/dev/shm has 0 MiB free");
    }

    private static String mountShm(String options) {
        return "mount -t tmpfs -o " + options + " tmpfs /dev/shm";
    }

    private List<String> isolated(String setUp, String scenario, Fabric fabric, Map<String, String> variables)
            throws Exception {
        return Child.run(folder, variables, Child.isolated(setUp, scenario(scenario, fabric)));
    }

    private static List<String> scenario(String name, Fabric fabric, String... jvmOptions) {
        return Child.java(
                List.of(jvmOptions),
                Scenarios.class,
                name,
                fabric.installed().library(),
                fabric.provider(),
                fabric.jobId());
    }
}
