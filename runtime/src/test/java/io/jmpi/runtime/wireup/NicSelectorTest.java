package io.jmpi.runtime.wireup;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.ofi.provider.PciDevice;
import io.jmpi.ofi.provider.Topology;
import io.jmpi.sys.Cpus;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A host with two NUMA nodes of two switches. Switch A has a GPU and the NICs a0 and a1, and so on to D. */
class NicSelectorTest {
    private static final String ALL_CPUS = "0-1";

    private static PciDevice under(char bridge, String address) {
        return new PciDevice(List.of("pci" + bridge, "switch" + bridge, address), (bridge - 'a') / 2);
    }

    /** A rank that sees the GPUs of some switches, and uses one of those, or with a blank none. */
    private static NicSelector rank(String visible, char own, String cpus) {
        SequencedMap<String, PciDevice> nics = new LinkedHashMap<>();
        for (String nic : List.of("a0", "a1", "b0", "b1", "c0", "c1", "d0", "d1")) {
            nics.put(nic, under(nic.charAt(0), nic));
        }
        return new NicSelector(
                new Topology(nics, new TreeMap<>(Map.of(0, Cpus.parse("0"), 1, Cpus.parse("1")))),
                visible.chars().mapToObj(gpu -> under((char) gpu, "gpu")).toList(),
                own == ' ' ? PciDevice.UNKNOWN : under(own, "gpu"),
                Cpus.parse(cpus));
    }

    private static NicSelector onGpu(String visible, char own) {
        return rank(visible, own, ALL_CPUS);
    }

    private static NicSelector onCores(String cpus) {
        return rank("", ' ', cpus);
    }

    private static List<String> choices(NicSelector... ranks) {
        List<Modex.NicClaim> claims =
                List.of(ranks).stream().map(NicSelector::claim).toList();
        return IntStream.range(0, ranks.length)
                .mapToObj(i ->
                        String.join(" ", ranks[i].choose(claims.subList(0, i), claims.subList(i + 1, ranks.length))))
                .toList();
    }

    @Test
    void aRankThatSeesOneGpuTakesTheNicsBesideItWhereverItsCoresAre() {
        assertThat(choices(rank("d", 'd', "0"), rank("a", 'a', "1"))).containsExactly("d0 d1", "a0 a1");
        assertThat(choices(onGpu("c", 'c'))).containsExactly("c0 c1");
    }

    @Test
    void ranksOnOneGpuDivideItsNics() {
        assertThat(choices(onGpu("ab", 'a'), onGpu("ab", 'b'), onGpu("ab", 'a')))
                .containsExactly("a0", "b0 b1", "a1");
    }

    @Test
    void fewerRanksThanGpusStayBesideTheirOwn() {
        assertThat(choices(onGpu("abcd", 'a'), onGpu("dcba", 'b'))).containsExactly("a0 a1", "b0 b1");
    }

    @Test
    void aRankThatHasSeveralGpusToItselfTakesTheNicsOfAll() {
        assertThat(choices(onGpu("abcd", 'a'))).containsExactly("a0 a1 b0 b1 c0 c1 d0 d1");
        assertThat(choices(onGpu("ab", 'a'), onGpu("cd", 'd'))).containsExactly("a0 a1 b0 b1", "d0 d1 c0 c1");
    }

    @Test
    void ranksWithoutGpusDivideTheNicsOfTheirNumaNodes() {
        assertThat(choices(onCores("1"), onCores("0"), onCores("1"))).containsExactly("c0 c1", "a0 a1 b0 b1", "d0 d1");
        assertThat(choices(onCores(ALL_CPUS), onCores(ALL_CPUS))).containsExactly("a0 a1 b0 b1", "c0 c1 d0 d1");
    }
}
