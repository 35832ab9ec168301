package io.jmpi.launcher.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.launcher.hosts.Host;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RemoteShellTest {
    private static final Host HOST = new Host("n1", "ann");
    private static final Map<String, String> ALLOCATION = Map.of("SLURM_JOB_NODELIST", "n1");

    @Test
    void anAllocationMeansSrunUnlessTheUserChooses() {
        assertThat(RemoteShell.choose(null, Map.of()).command(HOST))
                .startsWith("ssh")
                .endsWith("ann@n1", "sh");
        assertThat(RemoteShell.choose(null, ALLOCATION).command(HOST))
                .startsWith("srun")
                .endsWith("--nodelist=n1", "sh");
        assertThat(RemoteShell.choose("ssh", ALLOCATION)).isEqualTo(RemoteShell.choose(null, Map.of()));
    }

    @Test
    void aCommandIsSplitAtSpacesOutsideQuotes() {
        assertThat(RemoteShell.choose(" ssh  -i 'my key' -oA=\"it's $B\" ", Map.of())
                        .command(HOST))
                .containsExactly("ssh", "-i", "my key", "-oA=it's $B", "ann@n1", "sh");
        for (String bad : new String[] {"", "ssh 'open"}) {
            assertThatThrownBy(() -> RemoteShell.choose(bad, Map.of())).hasMessageContaining("--rsh takes");
        }
    }
}
