package io.jmpi.sys;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NumaNodeTest {
    /** Node 2 has no memory, and node 3 has nothing else. */
    private static final Map<Integer, String> CPUS = Map.of(0, "0-3,16-19", 1, "4-7,20-23", 2, "8-11", 3, "", 70, "12");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0         | 0
            5,21      | 1
            4-7,20-23 | 1
            12        | 70
            3-4       | -1
            0-23      | -1
            9         | -1
            """)
    void aRankHasANodeOnlyIfAllItsProcessorsLieThere(String cpus, int node, @TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("has_memory"), "0-1,3,70\n");
        for (Map.Entry<Integer, String> each : CPUS.entrySet()) {
            Path own = Files.createDirectory(folder.resolve("node" + each.getKey()));
            Files.writeString(own.resolve("cpulist"), each.getValue() + "\n");
        }

        assertThat(NumaNode.containing(Cpus.parse(cpus), folder.toString())).isEqualTo(new NumaNode(node));
        assertThat(NumaNode.containing(new BitSet(), folder.toString())).isEqualTo(NumaNode.NONE);
        assertThat(NumaNode.containing(Cpus.parse(cpus), folder + "/absent")).isEqualTo(NumaNode.NONE);
    }
}
