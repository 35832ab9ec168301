package io.jmpi.it.cluster;

import io.jmpi.it.Jmpirun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The key and the configuration of ssh and sshd in a {@link Cluster}. */
record SshFiles(Path client, Path server) {
    static SshFiles create(Path folder) throws IOException {
        Path key = folder.resolve("key");
        Jmpirun.command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key.toString())
                .run()
                .assertSuccess();
        String client = """
                IdentityFile %s
                IdentitiesOnly yes
                IdentityAgent none
                KexAlgorithms curve25519-sha256
                StrictHostKeyChecking no
                UserKnownHostsFile /dev/null
                LogLevel ERROR
                """;
        String server = """
                HostKey %1$s
                AuthorizedKeysFile %1$s.pub
                PasswordAuthentication no
                StrictModes no
                PidFile none
                LogLevel ERROR
                SetEnv TMPDIR=/dev/shm
                """;
        return new SshFiles(
                Files.writeString(folder.resolve("ssh_config"), client.formatted(key)),
                Files.writeString(folder.resolve("sshd_config"), server.formatted(key)));
    }

    /** Shell text that runs the server for good. */
    String daemon() {
        return "mkdir -p /run/sshd; /usr/sbin/sshd -D -e -f " + server;
    }
}
