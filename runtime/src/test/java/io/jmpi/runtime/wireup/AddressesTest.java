package io.jmpi.runtime.wireup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.MpiException;
import io.jmpi.runtime.bootstrap.client.Membership.Endpoints;
import io.jmpi.runtime.bootstrap.protocol.Interfaces.Assigned;
import io.jmpi.runtime.settings.Settings;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing here opens a socket. */
class AddressesTest {
    private static final List<Assigned> HOST = List.of(
            new Assigned("docker0", InetAddress.ofLiteral("172.17.0.1")),
            new Assigned("eth0", InetAddress.ofLiteral("10.1.2.3")),
            new Assigned("eth0:1", InetAddress.ofLiteral("10.1.130.3")),
            new Assigned("ib0.8001", InetAddress.ofLiteral("fd00:0:0:7::3")));

    /** A route is written own>coordinator. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            10.0.0.2>10.0.0.1      10.0.0.3>10.0.0.1   | false | 10.0.0.2  10.0.0.3
            172.17.0.1>172.17.0.1  10.0.0.2>10.0.0.1   | false | 10.0.0.1  10.0.0.2
            10.0.0.2>10.0.0.1      127.0.0.1>127.0.1.1 | false | 10.0.0.2  10.0.0.1
            ::1>::1                fd00::2>fd00::1     | false | fd00::1   fd00::2
            10.0.0.1>10.0.0.1      10.0.0.1>10.0.0.1   | false | 10.0.0.1  10.0.0.1
            10.0.0.2>10.0.0.1      10.0.0.2>10.0.0.1   | true  | 127.0.0.1 127.0.0.1
            """)
    void ranksTakeAnAddressThatIsKnownToWork(String paths, boolean oneHost, String expected) {
        List<Endpoints> routes = Stream.of(paths.split(" +"))
                .map(path -> path.split(">"))
                .map(ends -> new Endpoints(InetAddress.ofLiteral(ends[0]), InetAddress.ofLiteral(ends[1])))
                .toList();

        assertThat(IntStream.range(0, 2).mapToObj(rank -> Addresses.choose(address("auto"), routes, rank, oneHost)))
                .isEqualTo(Stream.of(expected.split(" +"))
                        .map(InetAddress::ofLiteral)
                        .toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"lo", "127.0.0.0/8"})
    void theSettingBeatsTheRoute(String setting) {
        Endpoints route = new Endpoints(InetAddress.ofLiteral("10.0.0.2"), InetAddress.ofLiteral("10.0.0.1"));

        assertThat(Addresses.choose(address(setting), List.of(route), 0, false))
                .isEqualTo(InetAddress.ofLiteral("127.0.0.1"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            eth0            | 10.1.2.3
            eth0:1          | 10.1.130.3
            ib0.8001        | fd00:0:0:7::3
            10.1.130.3      | 10.1.130.3
            10.0.0.0/8      | 10.1.2.3
            10.1.128.9/17   | 10.1.130.3
            0.0.0.0/0       | 172.17.0.1
            fd00::/61       | fd00:0:0:7::3
            [fd00:0:0:7::3] | fd00:0:0:7::3
            """)
    void theSettingPicksAmongTheHostsAddresses(String setting, String expected) {
        assertThat(Addresses.bySetting(address(setting), HOST)).isEqualTo(InetAddress.ofLiteral(expected));
    }

    @ParameterizedTest
    @ValueSource(strings = {"eth1", "10.1.2.4", "10.2.0.0/16", "fd00::/62"})
    void aSettingThatFitsNothingListsWhatThereIs(String setting) {
        assertThatThrownBy(() -> Addresses.bySetting(address(setting), HOST))
                .isInstanceOf(MpiException.class)
                .hasMessageContainingAll(setting, "10.1.2.3 (eth0)", "that all hosts have");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"10.1", "10.1.2.300", "10.0.0.0/33", "10.0.0.0/", "eth0/24", "eth0,eth1", "a b", "::g", "/8"})
    void aMalformedSettingIsRefused(String setting) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> address(setting))
                .withMessageContainingAll(setting, "give");
    }

    private static Settings address(String setting) {
        return Settings.resolve(Map.of("address", setting));
    }
}
