package io.jmpi.it.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Rendezvous;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import io.jmpi.it.contract.Payloads;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A process that stops for a while, with a connection full of data for it and another being made. */
class PausedPeerTest {
    private static final Duration PAUSE = Duration.ofSeconds(Network.FULL ? 10 : 3);
    private static final int MESSAGES = 600;
    private static final int BYTES = 16_000;

    @Test
    void theJobGoesOnAfterwards(@TempDir Path folder) throws Exception {
        Path paused = folder.resolve("paused");
        try (Rendezvous rendezvous = Rendezvous.open(3);
                Jmpirun.Running sleeper = start(rendezvous, 0, paused);
                Jmpirun.Running connected = start(rendezvous, 1, paused);
                Jmpirun.Running calling = start(rendezvous, 2, paused)) {
            sleeper.awaitLines("connected", 1);
            sleeper.signal("STOP");
            Files.createFile(paused);
            Thread.sleep(PAUSE);
            sleeper.signal("CONT");

            assertThat(sleeper.await().assertSuccess().lines()).endsWith("received all");
            assertThat(connected.await().assertSuccess().stderr()).isEmpty();
            assertThat(calling.await().assertSuccess().stderr()).isEmpty();
        }
    }

    private static Jmpirun.Running start(Rendezvous rendezvous, int rank, Path paused) {
        return Network.tcp()
                .worker(rendezvous, "128m", PausedPeerTest.class, Integer.toString(rank), paused.toString());
    }

    public static void main(String[] args) throws InterruptedException {
        try (Mpi mpi = Mpi.join(System.getenv(Network.TICKET), Integer.parseInt(args[0]))) {
            if (mpi.world().rank() == 0) {
                receive(mpi.world());
            } else {
                send(mpi.world(), Path.of(args[1]));
            }
        }
    }

    private static void receive(Communicator world) {
        Payloads.awaitNudge(world, 1);
        System.out.println("connected");
        MpiBuffer in = Payloads.empty(BYTES);
        for (int i = 0; i < 2 * MESSAGES; i++) {
            world.recv(in, 1 + i % 2, 0);
            Payloads.check(in, i / 2);
        }
        System.out.println("received all");
    }

    private static void send(Communicator world, Path paused) throws InterruptedException {
        if (world.rank() == 1) {
            Payloads.nudge(world, 0);
        }
        while (!Files.exists(paused)) {
            Thread.sleep(10);
        }
        for (int i = 0; i < MESSAGES; i++) {
            world.send(Payloads.of(BYTES, i), 0, 0);
        }
    }
}
