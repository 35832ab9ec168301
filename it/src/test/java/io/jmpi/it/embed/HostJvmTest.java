package io.jmpi.it.embed;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Mpi;
import io.jmpi.Rendezvous;
import io.jmpi.it.Jmpirun;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.util.Version;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** jmpi in a JVM that somebody else has set up. */
class HostJvmTest {
    @Test
    void itWorksBesideANettyThatLacksTheClassesOfItsOwn() {
        NioEventLoopGroup hosts = new NioEventLoopGroup(1);
        try (Rendezvous rendezvous = Rendezvous.open(1);
                Mpi mpi = Mpi.join(rendezvous.ticket())) {
            assertThat(Version.identify().values())
                    .isNotEmpty()
                    .allMatch(part -> part.artifactVersion().startsWith("4.1."));
            assertThat(hosts.submit(() -> mpi.world().agree(true))
                            .syncUninterruptibly()
                            .getNow())
                    .isTrue();
        } finally {
            hosts.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();
        }
    }

    @Test
    void itWorksAsAModule(@TempDir Path folder) throws IOException {
        Path source = Files.writeString(folder.resolve("Probe.java"), """
                void main() {
                    try (var rendezvous = io.jmpi.Rendezvous.open(1); var mpi = io.jmpi.Mpi.join(rendezvous.ticket())) {
                        io.jmpi.train.Parameters.broadcast(mpi.world(), List.of(), 0);
                        IO.println(mpi.getClass().getModule().getName());
                    }
                }
                """);

        Jmpirun.Result result = Jmpirun.command(Jmpirun.JAVA, "-p", Jmpirun.ROOT + "/launcher/target/lib")
                .args("--add-modules", "io.jmpi", source.toString())
                .run();

        assertThat(result.assertSuccess().lines()).containsExactly("io.jmpi");
    }
}
