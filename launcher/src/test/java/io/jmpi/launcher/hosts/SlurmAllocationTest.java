package io.jmpi.launcher.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.launcher.base.LaunchException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SlurmAllocationTest {
    private static HostPool read(String nodes, String apps) {
        return SlurmAllocation.read(Map.of("SLURM_JOB_NODELIST", nodes, "SLURM_TASKS_PER_NODE", apps));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            b04-[09-10]          | 4(x2)       | b04-09:4 b04-10:4
            a,b[001,003-005],c   | 1,2(x3),3,1 | a:1 b001:2 b003:2 b004:2 b005:3 c:1
            rack[0-1]_blade[0-1] | 2(x3),1     | rack0_blade0:2 rack0_blade1:2 rack1_blade0:2 rack1_blade1:1
            n[9-10]              | 1,1         | n9:1 n10:1
            """)
    void expandsAsSlurmDoes(String nodes, String apps, String expected) {
        assertThat(read(nodes, apps).entries())
                .map(entry -> entry.host() + ":" + entry.slots())
                .containsExactly(expected.split(" "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            n[1-999999999]          | 1             | more than 16384 nodes
            n[1-999][1-999][1-999]  | 1             | more than 16384 nodes
            n1                      | 1(x999999999) | more than 16384 nodes
            n[1-2                   | 1             | not closed
            n[2-1]                  | 1             | runs backwards
            n[1-2]                  | 1             | has 2 nodes but
            -n                      | 1             | is no host name
            """)
    void refusesWithTheReason(String nodes, String apps, String reason) {
        assertThatThrownBy(() -> read(nodes, apps))
                .isInstanceOf(LaunchException.class)
                .hasMessageContainingAll(reason, "SLURM_", "--host");
    }

    @Test
    void findsTheGpusOfEachNodeWhereSlurmNeedsTheCount() {
        String job = """
                JobId=2 JobName=wrap
                   NumNodes=4 NumCPUs=4
                   JOB_GRES=gpu:11
                     Nodes=n[1-2] CPU_IDs=3 Mem=0 GRES=gpu:4(IDX:0-3)
                     Nodes=n3 CPU_IDs=0-1,4 Mem=8 GRES=gpu:a100:2(IDX:0,2),gpu:1g.5gb:1(IDX:3),nic:1(IDX:0)
                     Nodes=n4 CPU_IDs=3 Mem=0 GRES=
                """;

        assertThat(SlurmGpus.parse(job)).isEqualTo(Map.of("n1", 4, "n2", 4, "n3", 3, "n4", 0));
        assertThat(SlurmGpus.copiesRequests("slurm-wlm 23.02.8")).isTrue();
        assertThat(SlurmGpus.copiesRequests("slurm 23.11.0")).isFalse();
    }
}
