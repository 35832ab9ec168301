package io.jmpi.it.ofi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.contract.Network;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.Libfabric;
import io.jmpi.ofi.provider.Affinity;
import io.jmpi.ofi.provider.EndpointConfig;
import io.jmpi.ofi.provider.EndpointConfig.Purpose;
import io.jmpi.ofi.provider.LocalRank;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The setting {@code ofi.nics} with the tcp provider. */
class NamedInterfacesTest {
    /** A network namespace with three interfaces beside loopback, at addresses that are kept for documentation. */
    private static final String INTERFACES = """
            PATH=$PATH:/usr/sbin:/sbin
            ip link set lo up
            for i in 1 2 3; do
                ip link add nic$i type veth peer name end$i
                ip address add 192.0.2.$i/32 dev nic$i
                ip link set nic$i up
                ip link set end$i up
            done
            exec "$@"
            """;

    @ParameterizedTest
    @MethodSource("io.jmpi.it.Libfabrics#all")
    void endpointsComeInTheOrderOfTheNamesForEitherPurpose(Libfabrics.Installed installed) throws Exception {
        Libfabric libfabric = installed.load();
        Map<String, InetAddress> interfaces =
                Map.of("a", InetAddress.ofLiteral("127.0.0.2"), "b", InetAddress.ofLiteral("127.0.0.3"));
        EndpointConfig config = new EndpointConfig("tcp", true, 1)
                .withAffinity(new Affinity(new LocalRank(1, 2), List.of("b", "a"), interfaces, null));

        for (Purpose purpose : Purpose.values()) {
            List<Endpoint> endpoints = libfabric.openAll(config.withPurpose(purpose));
            // A name is a sockaddr_in.
            List<String> bound = endpoints.stream()
                    .map(endpoint -> Arrays.toString(Arrays.copyOfRange(endpoint.name(), 4, 8)))
                    .toList();
            endpoints.forEach(Endpoint::close);

            assertThat(bound).containsExactly("[127, 0, 0, 3]", "[127, 0, 0, 2]");
        }
    }

    @Test
    void aJobOnOneHostListensOnTheNamedInterfacesAndNoOthers() {
        Jmpirun job = Jmpirun.java("-XX:TieredStopAtLevel=1", "-Djmpi.simulated.hosts=2", "-Djmpi.ofi.nics=nic3,nic1")
                .env("JMPI_LIBFABRIC", Network.ofiTcp().settings().get("libfabric"))
                .program(NamedInterfacesTest.class)
                .prefix("unshare", "-rn", "sh", "-ec", INTERFACES, "sh");

        assertThat(job.run().assertSuccess().lines())
                .containsExactlyInAnyOrder("ofi/tcp", "192.0.2.1", "192.0.2.1", "192.0.2.3", "192.0.2.3");
    }

    @Test
    void anUnknownNameIsRefusedWithThoseThatExistAndTcpDoesNotTakeOver() {
        Mpi.Builder builder = Mpi.builder()
                .set("libfabric", Network.ofiTcp().settings().get("libfabric"))
                .set("simulated.hosts", "2")
                .set("ofi.nics", "lo,absent0");

        assertThatThrownBy(() -> builder.runThreads(2, _ -> {}))
                .hasMessageContaining("no NIC \"absent0\"")
                .hasMessageFindingMatch("Name some of .*\\blo\\b");
    }

    @Test
    void aRepeatedOrEmptyNameIsRefused() {
        assertThatThrownBy(() -> Mpi.builder().set("ofi.nics", "lo, lo").runThreads(1, _ -> {}))
                .hasMessageContaining("ofi.nics")
                .hasMessageContaining("lo is there twice");
        assertThatThrownBy(() -> Mpi.builder().set("ofi.nics", "lo,").runThreads(1, _ -> {}))
                .hasMessageContaining("a name is empty");
    }

    public static void main(String[] args) {
        Mpi.builder().runThreads(2, mpi -> {
            mpi.world().allReduce(MpiBuffer.of(new int[1 << 20]), Op.SUM);
            if (mpi.world().rank() == 0) {
                System.out.println(mpi.transportTo(1));
                new ProcessBuilder("sh", "-c", "ss -Htln | awk '$4 !~ /127.0.0.1/ {sub(/:.*/, \"\", $4); print $4}'")
                        .inheritIO()
                        .start()
                        .waitFor();
            }
            mpi.world().barrier();
        });
    }
}
