package io.jmpi.runtime.bootstrap.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.MpiException;
import io.jmpi.runtime.bootstrap.Memberships;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.settings.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LaunchEnvironmentTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SLURM_STEP_NUM_TASKS",
                "PMI_SIZE",
                "OMPI_COMM_WORLD_SIZE",
                "FLUX_JOB_SIZE",
                "_CONDOR_NPROCS",
                "PET_NNODES"
            })
    void severalTasksOfAnotherLauncherAreRefused(String variable) {
        assertThatThrownBy(() -> join(Map.of(variable, "4")))
                .isInstanceOf(MpiException.class)
                .hasMessageContainingAll(variable, "jmpirun -n 4");
        assertThat(join(Map.of(variable, "1")).size()).isEqualTo(1);
    }

    @Test
    void aBatchScriptIsAJobOfOne() {
        Membership alone = join(Map.of("SLURM_NTASKS", "4"));

        assertThat(alone.modex(new byte[] {7})).containsExactly(new byte[] {7});
    }

    @Test
    void aTicketNeedsARank() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> join(Map.of("JMPI_TICKET", "x")))
                .withMessageContaining("JMPI_RANK");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "PMI_FD=5 PMI_RANK=0 PMI_SIZE=2 PMIX_NAMESPACE=a PMIX_RANK=0                        | PMI_FD",
                "PMI_FD=5 PMI_RANK=0 PMI_SIZE=2 PMIX_NAMESPACE=a PMIX_RANK=0 OMPI_COMM_WORLD_SIZE=2 | PMIx",
                "PMI_FD=5 PMI_RANK=0 PMI_SIZE=2 RANK=0 WORLD_SIZE=2                                 | PMI_FD",
                "PMI_FD=5 PMI_RANK=0 PMI_SIZE=2 RANK=0 WORLD_SIZE=2 TORCHELASTIC_RUN_ID=none        | MASTER_PORT",
                "PMI_PORT=localhost:1 PMI_ID=0                                                      | PMI_PORT",
                "SLURM_STEP_NUM_TASKS=2 PMIX_NAMESPACE=a PMIX_RANK=0                                | PMIx",
                "JMPI_LOCAL_SIZE=1 OMPI_COMM_WORLD_SIZE=1 PMIX_NAMESPACE=a PMIX_RANK=0              | PMIx",
                "AWS_BATCH_JOB_NUM_NODES=2 PMI_FD=5 PMI_RANK=0 PMI_SIZE=2                           | PMI_FD",
                "SLURM_STEP_NUM_TASKS=2 RANK=0 WORLD_SIZE=2                                         | MASTER_PORT"
            })
    void theInnermostLauncherIsChosen(String variables, String protocol) {
        assertThat(launch(variables).cure()).contains(protocol);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PMI_FD=5 PMI_RANK=0 PMI_SIZE=1",
                "SLURM_STEP_NUM_TASKS=1 PMIX_NAMESPACE=a PMIX_RANK=0",
                "RANK=0 WORLD_SIZE=1 JMPI_SECRET=",
                "AWS_BATCH_JOB_NUM_NODES=1",
                "AWS_BATCH_JOB_NUM_NODES=2 RANK=0 WORLD_SIZE=1",
                "AWS_BATCH_JOB_ID=a AWS_BATCH_JOB_ARRAY_INDEX=3",
                "SM_HOSTS=[\"algo-1\"]",
                "JMPI_LOCAL_SIZE=1 OMPI_COMM_WORLD_SIZE=1 LOCAL_WORLD_SIZE=1",
                "WORLD_SIZE=4"
            })
    void aSingleTaskNeedsNoLauncher(String variables) {
        assertThat(launch(variables)).isNull();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "RANK=0 WORLD_SIZE=2 JMPI_SECRET=                                 | JMPI_SECRET is not set; give",
                "RANK=0 WORLD_SIZE=2 JMPI_SECRET=hush4567890                      | is too easy to guess",
                "RANK=0 WORLD_SIZE=2 JMPI_SECRET=hushhushhushhushhushhushhushhush | is too easy to guess",
                "RANK=2 WORLD_SIZE=2                                              | RANK is \"2\"",
                "RANK=0 WORLD_SIZE=two                                            | WORLD_SIZE is \"two\"",
                "RANK=0 WORLD_SIZE=2 MASTER_ADDR=                                 | MASTER_ADDR is not set",
                "RANK=0 WORLD_SIZE=2 MASTER_PORT=0                                | from 1 to 65535",
                "RANK=0 WORLD_SIZE=1 SLURM_STEP_NUM_TASKS=4                       | srun --mpi=pmi2",
                "JMPI_LOCAL_SIZE=2 OMPI_COMM_WORLD_SIZE=4                         | JMPI_TICKET has not reached",
                "AWS_BATCH_JOB_NUM_NODES=2                                        | AWS_BATCH_JOB_NODE_INDEX is not",
                "SM_HOSTS=[\"a\",\"b\"] SM_CURRENT_HOST=a JMPI_SECRET=            | in SM_HOSTS make this process part",
                "SM_HOSTS=[\"a\",\"b\"] SM_CURRENT_HOST=c                         | current host is not one of them",
                "SM_HOSTS=a,b SM_CURRENT_HOST=a                                   | no JSON array",
                "SM_HOSTS=[\"a\", SM_CURRENT_HOST=a                               | cut short",
                "PMI_FD=5 PMI_SIZE=2                                              | PMI_RANK is not set",
                "PMI_PORT=localhost PMI_ID=0                                      | the port in PMI_PORT"
            })
    void badVariablesAreExplained(String variables, String message) {
        assertThatThrownBy(() -> launch(variables))
                .isInstanceOf(MpiException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("hush");
    }

    /** Batch tells only the other nodes the main node's address. */
    @ParameterizedTest
    @CsvSource({"0, 0, 0", "0, 2, 2", "2, 2, 0", "2, 0, 1", "2, 1, 2"})
    void theMainNodeOfAwsBatchIsRankZero(String main, String index, int rank) {
        MeetingPoint point = MeetingPoint.ofAwsBatch(new Variables(Map.of(
                "AWS_BATCH_JOB_NUM_NODES",
                "3",
                "AWS_BATCH_JOB_MAIN_NODE_INDEX",
                main,
                "AWS_BATCH_JOB_NODE_INDEX",
                index,
                "AWS_BATCH_JOB_MAIN_NODE_PRIVATE_IPV4_ADDRESS",
                rank == 0 ? "" : "192.0.2.1")));

        assertThat(point.rank()).isEqualTo(rank);
        assertThat(point.oneHost()).isFalse();
    }

    @Test
    void sageMakersFileListsTheHostsOfEachGroupToo(@TempDir Path base) throws IOException {
        Path file = Files.createDirectories(base.resolve("input/config")).resolve("resourceconfig.json");
        Files.writeString(file, """
                {"current_host": "algo-2", "current_instance_type": "ml.g5.xlarge",
                 "hosts": ["algo-1", "algo-10", "algo-2"],
                 "instance_groups": [{"instance_group_name": "a \\"}", "hosts": ["algo-2"], "count": 1}],
                 "network_interface_name": "eth0", "topology": null}
                """);

        assertThat(SageMakerHosts.find(Map.of("SAGEMAKER_BASE_DIR", base.toString())))
                .isEqualTo(new SageMakerHosts(List.of("algo-1", "algo-10", "algo-2"), "algo-2", file.toString()));
    }

    @Test
    void aTicketOutranksOtherLaunchers() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> join(Map.of("JMPI_TICKET", "x", "PMI_FD", "x", "RANK", "x", "WORLD_SIZE", "x")))
                .withMessageContaining("JMPI_RANK");
    }

    /** Only chooses: nothing connects. */
    private static ExternalLauncher launch(String variables) {
        Map<String, String> environment = new HashMap<>(Map.of(
                "MASTER_ADDR", "localhost", "MASTER_PORT", "29500", "JMPI_SECRET", "0123456789abcdef".repeat(2)));
        for (String variable : variables.split(" ", -1)) {
            String[] parts = variable.split("=", 2);
            environment.put(parts[0], parts[1]);
        }
        return LaunchEnvironment.externalLauncher(environment, Settings.resolve(Map.of()));
    }

    private static Membership join(Map<String, String> environment) {
        return Memberships.fromEnvironment(environment, Settings.resolve(Map.of()));
    }
}
