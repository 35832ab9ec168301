package io.jmpi.it.cluster;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Prerequisite;
import io.jmpi.it.Sandbox;
import java.io.IOException;
import java.nio.file.Path;

/** Hosts made of namespaces. On each node its own name means 127.0.1.1, as Debian's installer leaves it. */
final class NamespaceCluster implements Cluster {
    private static final String OWN_NAME = """
            sed "s/.* $node$/127.0.1.1 $node/" hosts >$node.hosts; mount --bind $node.hosts /etc/hosts;\s""";

    private final Sandbox sandbox;

    NamespaceCluster(Path folder) throws IOException {
        assumeTrue(Sandbox.ROOT, "sshd changes its user, which only root may do");
        Prerequisite.SSHD.assume();
        SshFiles ssh = SshFiles.create(folder);
        sandbox = Sandbox.withNodes(
                folder, NODES.size(), "mount --bind " + ssh.client() + " /etc/ssh/ssh_config", OWN_NAME + ssh.daemon());
    }

    @Override
    public Jmpirun on(String host, Jmpirun command) {
        command.prefix("env", "TMPDIR=/dev/shm");
        return host.equals(HEAD) ? sandbox.enter(command) : sandbox.enter(host, command);
    }

    @Override
    public void close() throws IOException {
        sandbox.close();
    }
}
