package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Rendezvous;
import io.jmpi.Request;
import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A receiver's memory stays bounded however far its sender runs ahead. The receiver has a 128 MiB heap. */
@Timeout(400)
class FloodTest {
    private static final long LIMIT_MIB = 350;
    private static final int OTHER_TAG = 1;

    static List<Network> networks() {
        return Network.FULL ? Network.plain() : List.of(Network.sm());
    }

    @ParameterizedTest
    @MethodSource("networks")
    void twoMillionSendsAtAReceiverThatPollsForAnotherTag(Network network) {
        assertThat(peakMebibytes(network, "send", 2_000_000)).isLessThan(LIMIT_MIB);
    }

    @Test
    @Full
    void twoMillionIsendsThatAllArriveBeforeTheFirstIsReceived() {
        assertThat(peakMebibytes(Network.sm(), "isend", 2_000_000)).isLessThan(LIMIT_MIB);
    }

    @ParameterizedTest
    @MethodSource("networks")
    void aMillionIsendsWhoseLastIsReceivedFirst(Network network) {
        assertThat(peakMebibytes(network, "isend", 1_000_000)).isLessThan(LIMIT_MIB);
    }

    private static long peakMebibytes(Network network, String mode, int messages) {
        try (Rendezvous rendezvous = Rendezvous.open(2);
                // The sender needs room for its own requests.
                Jmpirun.Running sender = network.worker(rendezvous, "1g", FloodTest.class, "0", mode, "" + messages);
                Jmpirun.Running receiver =
                        network.worker(rendezvous, "128m", FloodTest.class, "1", mode, "" + messages)) {
            String peak = receiver.await().assertSuccess().stdout().strip();
            sender.await().assertSuccess();
            System.out.println(network + ", " + messages + " x " + mode + ": the receiver peaked at " + peak + " MiB");
            return Long.parseLong(peak);
        }
    }

    public static void main(String[] args) throws IOException {
        boolean blocking = args[1].equals("send");
        int messages = Integer.parseInt(args[2]);
        try (Mpi mpi = Mpi.join(System.getenv(Network.TICKET), Integer.parseInt(args[0]))) {
            if (mpi.world().rank() == 0) {
                flood(mpi.world(), messages, blocking);
            } else {
                drain(mpi.world(), messages, blocking);
                String status = Files.readString(Path.of("/proc/self/status"));
                System.out.println(Long.parseLong(status.replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1")) >> 10);
            }
        }
    }

    private static void flood(Communicator world, int messages, boolean blocking) {
        MpiBuffer payload = Payloads.of(1024, 1);
        List<Request> requests = new ArrayList<>();
        for (int i = 0; i < messages - 1; i++) {
            if (blocking) {
                world.send(payload, 1, 0);
            } else {
                requests.add(world.isend(payload, 1, 0));
            }
        }
        requests.add(world.isend(payload, 1, OTHER_TAG));
        requests.forEach(Request::await);
    }

    /** Blocking sends stop for lack of credit, so their last cannot come first; the receiver polls for it a while. */
    private static void drain(Communicator world, int messages, boolean blocking) {
        MpiBuffer in = Payloads.empty(1024);
        long start = System.nanoTime();
        while (world.iprobe(Communicator.ANY_SOURCE, OTHER_TAG).isEmpty()
                && !(blocking
                        && System.nanoTime() - start > Duration.ofSeconds(3).toNanos())) {
            Thread.onSpinWait();
        }
        for (int i = 0; i < messages; i++) {
            in.segment().fill((byte) 0);
            world.recv(in, 0, i == (blocking ? messages - 1 : 0) ? OTHER_TAG : 0);
            Payloads.check(in, 1);
        }
    }
}
