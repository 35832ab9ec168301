package io.jmpi.launcher.placement;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.hosts.HostPool;
import io.jmpi.launcher.hosts.RankFile;
import io.jmpi.sys.Cpus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every host is a {@link MadeUpHost}. On the one named "small", the job may use only cores 1 to 4. */
class PlacerTest {
    @TempDir
    static Path system;

    private final List<String> warnings = new ArrayList<>();

    @BeforeAll
    static void makeUpHost() throws IOException {
        MadeUpHost.write(system);
    }

    private Placer placer(String mapBy, String rankBy, String bindTo, Path rankFile) {
        Topologies topologies = new Topologies(hosts -> hosts.stream()
                .collect(toMap(
                        host -> host,
                        host -> SysfsTopology.read(
                                system, Cpus.parse(host.name().equals("small") ? "1-4" : "0-15")))));
        Policy policy = new Policy(
                Objects.toString(mapBy, ""), Objects.toString(rankBy, ""), Objects.toString(bindTo, ""), rankFile);
        return new Placer(policy, null, topologies, true, warnings::add);
    }

    private String place(String hosts, Integer ranks, String mapBy, String rankBy, String bindTo) {
        Placer placer = placer(mapBy, rankBy, bindTo, null);
        HostPool pool = HostPool.ofLists(List.of(hosts));
        return describe(placer.place(pool, ranks == null ? placer.naturalSize(pool) : ranks));
    }

    /** Each rank's host and cores. A core's second processor is shown only if it comes without the first. */
    private static String describe(List<Place> places) {
        return places.stream()
                .map(place -> {
                    BitSet shown = (BitSet) place.binding().clone();
                    place.binding().get(0, 8).stream().forEach(core -> shown.clear(core + 8));
                    return place.host().name().charAt(0) + CpuTopology.ranges(shown);
                })
                .collect(joining(" "));
    }

    /** These are the maps that Open MPI 5.0's mpirun prints for the same topology and options. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a       | 4 |                     |      | core   | a0 a1 a2 a3
            a       | 4 |                     |      | socket | a0-3 a0-3 a4-7 a4-7
            a       | 4 |                     |      | numa   | a0-1 a2-3 a4-5 a6-7
            a       | 4 | socket              |      |        | a0-3 a0-3 a4-7 a4-7
            a       | 4 | socket              |      | core   | a0 a1 a4 a5
            a       | 4 | socket              | slot | core   | a0 a4 a1 a5
            a       | 4 | slot                |      | socket | a0-3 a0-3 a0-3 a0-3
            a       |   | ppr:2:socket        |      | core   | a0 a1 a4 a5
            a       |   | ppr:2:socket:PE=2   |      |        | a0-1 a2-3 a4-5 a6-7
            a       |   | ppr:2:node:PE=2     |      |        | a0-1 a2-3
            a       | 2 | socket:PE=3         |      |        | a0-2 a4-6
            a       | 4 | hwthread            |      |        | a0 a8 a1 a9
            a       | 2 | pe-list=2,5:ordered |      |        | a2 a5
            a:4,b:4 | 6 | socket              |      | core   | a0 a1 a4 a5 b0 b4
            a:4,b:4 | 6 | socket:span         |      | core   | a0 a4 b0 b4 a1 a5
            a:4,b:4 | 6 | socket              | node |        | a0-3 b0-3 a4-7 b4-7 a0-3 a4-7
            a:4,b:4 | 6 | socket              | span |        | a0-3 a4-7 b0-3 b4-7 a0-3 a4-7
            a:4,b:4 | 6 | node                | slot | numa   | a0-1 a0-1 a2-3 b0-1 b0-1 b2-3
            a:4,b:4 | 4 | slot:PE=2           |      |        | a0-1 a2-3 a4-5 a6-7
            a:4,b:4 |   | ppr:1:socket        |      |        | a0-3 a4-7 b0-3 b4-7
            a:4,b:4 | 4 | ppr:2:node          |      | numa   | a0-1 a0-1 b0-1 b0-1
            """)
    void placesAsOpenMpiDoes(String hosts, Integer ranks, String mapBy, String rankBy, String bindTo, String map) {
        assertThat(place(hosts, ranks, mapBy, rankBy, bindTo)).isEqualTo(map);
        assertThat(warnings).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a:2,b:3 |   | node               |        |                       | a b a b b
            a       | 2 | ppr:1:socket       |        | none                  | a a
            a,small |   | ppr:1:numa         |        |                       | a0-1 a2-3 a4-5 a6-7 s1 s2-3 s4
            small   | 4 | socket             |        | core                  | s1 s2 s3 s4
            a       | 2 | core:PE=2          |        |                       | a0-1 a2-3
            a       | 4 | socket             | core   | core                  | a0 a1 a4 a5
            a       | 4 | ppr:2:socket       | socket | core                  | a0 a4 a1 a5
            a       | 2 | core               |        | socket                | a0-3 a0-3
            a       | 2 | l3cache            |        | l1cache               | a0 a4
            a       | 2 | :PE-LIST=1,6-7     |        |                       | a1,6-7 a1,6-7
            a       | 2 | slot:HWTCPUS,PE=3  |        |                       | a0-1 a2,9
            small   | 3 | slot:PE=2          |        | core:overload-allowed | s1-2 s3-4 s1-2
            """)
    void placesTheRest(String hosts, Integer ranks, String mapBy, String rankBy, String bindTo, String map) {
        assertThat(place(hosts, ranks, mapBy, rankBy, bindTo)).isEqualTo(map);
        assertThat(warnings).isEmpty();
    }

    @Test
    void ranksThatOutnumberTheCoresTakeThemInTurnWithOneWarning() {
        assertThat(place("small", 6, null, null, "core")).isEqualTo("s1 s2 s3 s4 s1 s2");
        assertThat(warnings).singleElement().asString().contains("on small", "core:overload-allowed");
    }

    @Test
    void aCoreIsBoundWithAllItsThreadsAndDescribedByItsLogicalIndex() {
        Place place = placer("numa", null, null, null)
                .place(HostPool.ofLists(List.of("a")), 3)
                .getLast();

        assertThat(SysfsTopology.read(system, Cpus.parse("0-15")).describe(place.binding()))
                .isEqualTo("socket 1, cores 4-5 (processors 4-5,12-13)");
    }

    @Test
    void aHostWithoutSysfsHasOneSocketAndACoreForEachProcessor(@TempDir Path empty) {
        assertThat(SysfsTopology.read(empty, Cpus.parse("2-4")).describe(Cpus.parse("3-4")))
                .isEqualTo("socket 0, cores 1-2 (processors 3-4)");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            5 | slot:PE=2      |      |                  | need more cores than the 8
            9 |                |      | core:no-overload | need more cores than the 8
            1 | numa:PE=3      |      |                  | in a numa, and on a one has 2
            3 | ppr:1:socket   |      |                  | raise -N or ppr
            1 | slot:PE=2      |      | socket           | contradicts
            1 | slot:PE=0      |      |                  | from 1 to 1024
            1 | ppr:2          |      |                  | ppr:N: takes hwthread
            1 | seq            |      |                  | not 'seq'
            1 | slot:NOLOCAL   |      |                  | no qualifier 'NOLOCAL'
            1 | rankfile       |      |                  | needs its file
            1 | :pe-list=8     |      |                  | only cores 0 to 7
            1 |                | odd  |                  | --rank-by takes
            1 |                |      | board            | --bind-to takes
            """)
    void refusesWithTheReason(int ranks, String mapBy, String rankBy, String bindTo, String reason) {
        assertThatThrownBy(() -> place("a", ranks, mapBy, rankBy, bindTo))
                .isInstanceOf(LaunchException.class)
                .hasMessageContaining(reason);
    }

    private String placeByFile(String text, Path folder) throws IOException {
        Path path = Files.writeString(folder.resolve("ranks"), text);
        RankFile file = new RankFile(path, HostPool.ofLists(List.of("a,small")));
        return describe(placer(null, null, null, path).place(file.first(file.size())));
    }

    @Test
    void aRankFileNamesCoresByTheirLogicalIndexes(@TempDir Path folder) throws IOException {
        String text = """
                \uFEFF# made by hand
                rank 1=A slot=1:0-2
                rank 0=a slot=1-2,5

                RANK 2 = +n1  slot = 0
                rank 3=a slot=0:*;1:3
                rank 4=a slot=0:0,1,1:0 # two sockets
                """;

        assertThat(placeByFile(text, folder)).isEqualTo("a1-2,5 a4-6 s1 a0-3,7 a0-1,4");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rank 1=a slot=0                 | has no line for rank 0
            rank 0=a slot=0/rank 0=a slot=1 | ranks:2: rank 0 is at
            rank 0=c slot=0                 | c is not among the job's hosts
            rank 0=+n2 slot=0               | among the job's 2 hosts
            rank 0=a slot=2:0               | ranks:1: there is no socket 2
            rank 0=a slot=1:4               | socket 1 has only cores 0 to 3
            rank 0=a slot=1,                | is no index or range
            a slots=4                       | cannot tell what 'a slots=4' means
            /                               | names no rank
            """)
    void aBadRankFileGetsItsLineAndTheReason(String lines, String reason, @TempDir Path folder) {
        assertThatThrownBy(() -> placeByFile(lines.replace('/', '\n'), folder))
                .isInstanceOf(LaunchException.class)
                .hasMessageContaining(reason);
    }
}
