package io.jmpi.launcher.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.launcher.base.LaunchException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The formats are those of PBS's pbs_resources(7B), Grid Engine's sge_pe(5), LSF's administration guide, the source of
 * Kubeflow's MPI operator and that of SageMaker's training toolkit.
 */
class AllocationTest {
    private final List<String> warnings = new ArrayList<>();

    @TempDir
    private Path folder;

    private String read(Map<String, String> environment) {
        HostPool pool = Allocation.read(environment, warnings::add);
        return pool == null
                ? "none"
                : pool.entries().stream()
                        .map(entry -> entry.host() + ":" + (entry.explicitSlots() ? entry.slots() : "any"))
                        .collect(Collectors.joining(" "));
    }

    /** A semicolon ends a line. */
    private String file(String lines) throws IOException {
        return Files.writeString(Files.createTempFile(folder, "hosts", ""), lines.replace(';', '\n'))
                .toString();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            PBS_NODEFILE                   | a.example;a.example;b.example; | a.example:2 b.example:1
            PBS_NODEFILE                   | a;b; | a:1 b:1
            LSB_DJOB_HOSTFILE              | a;b;a;b; | a:2 b:2
            PE_HOSTFILE                    | a 2 all.q@a UNDEFINED;b 4 all.q@b 0,0:0,1; | a:2 b:4
            OMPI_MCA_orte_default_hostfile | pi-worker-0.pi.ns.svc slots=2; | pi-worker-0.pi.ns.svc:2
            PRTE_MCA_prte_default_hostfile | a;b; | a:any b:any
            HYDRA_HOST_FILE                | pi-worker-0.pi.ns.svc:2; | pi-worker-0.pi.ns.svc:2
            I_MPI_HYDRA_HOST_FILE          | a:2;b:2; | a:2 b:2
            """)
    void readsTheFileThatAVariableNames(String variable, String lines, String expected) throws IOException {
        assertThat(read(Map.of(variable, file(lines)))).isEqualTo(expected);
        assertThat(warnings).isEmpty();
        for (String unreadable : List.of(folder.resolve("missing").toString(), folder.toString(), file(""))) {
            assertThatThrownBy(() -> read(Map.of(variable, unreadable)))
                    .isInstanceOf(LaunchException.class)
                    .hasMessageContainingAll(variable, unreadable, "--host");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            LSB_MCPU_HOSTS                  | 'a 2 b 1 '                | a:2 b:1
            LSB_HOSTS                       | a a b                     | a:2 b:1
            PRTE_MCA_prte_default_dash_host | a:2,b:1                   | a:2 b:1
            OMPI_MCA_orte_default_hostfile  | none                      | none
            PBS_NODEFILE                    | ''                        | none
            AWS_BATCH_JOB_NUM_NODES         | 1                         | none
            SM_HOSTS                        | ["algo-1"]                | none
            """)
    void readsTheHostsInAVariable(String variable, String value, String expected) {
        assertThat(read(Map.of(variable, value))).isEqualTo(expected);
        assertThat(warnings).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a 2 b", "a two", "-a 2"})
    void lsfsCountsAreChecked(String value) {
        assertThatThrownBy(() -> read(Map.of("LSB_MCPU_HOSTS", value)))
                .isInstanceOf(LaunchException.class)
                .hasMessageContaining("LSB_MCPU_HOSTS");
    }

    @Test
    void aHostWithoutACountTakesTheDefaultOfItsMpi() throws IOException {
        assertThat(read(Map.of("I_MPI_HYDRA_HOST_FILE", file("a;b:2"), "I_MPI_PERHOST", "4")))
                .isEqualTo("a:4 b:2");
    }

    @Test
    void aSchedulerOutranksAHostFileAndOnlyADifferenceGetsAWarning() throws IOException {
        String same = file("b:1;a:2");
        assertThat(read(Map.of("LSB_HOSTS", "a a b", "HYDRA_HOST_FILE", same))).isEqualTo("a:2 b:1");
        assertThat(warnings).isEmpty();

        assertThat(read(Map.of("SLURM_JOB_NODELIST", "c", "PBS_NODEFILE", "/missing", "HYDRA_HOST_FILE", same)))
                .isEqualTo("c:any");
        assertThat(warnings)
                .satisfiesExactly(
                        pbs -> assertThat(pbs).contains("from SLURM_JOB_NODELIST", "PBS_NODEFILE is ignored"),
                        hydra -> assertThat(hydra).contains("HYDRA_HOST_FILE is ignored", "a:2"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"FLUX_URI", "COBALT_NODEFILE", "OAR_NODEFILE", "PBS_JOBID", "NHOSTS", "WORLD_SIZE"})
    void anAllocationThatCannotBeUsedGetsAWarning(String variable) {
        assertThat(read(Map.of(variable, "12"))).isEqualTo("none");
        assertThat(warnings).singleElement().asString().contains(variable, "all ranks run on this host");
    }

    @Test
    void whereEveryHostRunsTheCommandOnlyOneMayStartAJob() {
        String hosts = "[\"algo-1\",\"algo-2\"]";

        assertThat(read(Map.of("SM_HOSTS", hosts, "SM_CURRENT_HOST", "algo-1"))).isEqualTo("localhost:any algo-2:any");
        assertThatThrownBy(() -> read(Map.of("SM_HOSTS", hosts, "SM_CURRENT_HOST", "algo-2")))
                .hasMessageContaining("run jmpirun only on algo-1");
        assertThatThrownBy(() -> read(Map.of("AWS_BATCH_JOB_NUM_NODES", "2"))).hasMessageContaining("run plain java");
    }
}
