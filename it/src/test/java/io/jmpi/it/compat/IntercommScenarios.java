package io.jmpi.it.compat;

import static io.jmpi.it.compat.Scenarios.WORLD;
import static io.jmpi.it.compat.Scenarios.assertFails;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.sys.Handshake;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.HexFormat;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import mpi.Comm;
import mpi.Info;
import mpi.Intercomm;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Request;

/** Rank 1 is one group, and ranks 2 and 0, in that order, are the other. */
final class IntercommScenarios {
    private IntercommScenarios() {}

    static void ranksAreThoseOfTheRemoteGroup() throws MPIException {
        Intercomm inter = join();
        int[] value = {WORLD.getRank()};
        if (isAlone()) {
            for (int i = 0; i < 2; i++) {
                int source = inter.recv(value, 1, MPI.INT, MPI.ANY_SOURCE, 0).getSource();
                assertThat(value[0]).isEqualTo(2 - 2 * source);
            }
        } else {
            inter.send(value, 1, MPI.INT, 0, 0);
            assertFails(MPI.ERR_RANK, "group of 1", () -> inter.send(value, 1, MPI.INT, 1, 0));
        }
        assertThat(inter.merge(isAlone()).getRank()).isEqualTo(new int[] {1, 2, 0}[WORLD.getRank()]);
        assertThat(Comm.compare(inter, inter.iDup())).isEqualTo(MPI.CONGRUENT);
    }

    static void eachGroupGetsTheOthersData() throws MPIException {
        Intercomm inter = join();
        int[] own = {WORLD.getRank() + 1, 10 * (WORLD.getRank() + 1)};
        int[] gathered = new int[inter.getRemoteSize()];
        int[] sum = new int[2];
        Request[] requests = {
            inter.iAllGather(own, 1, MPI.INT, gathered, 1, MPI.INT), inter.iAllReduce(own, sum, 2, MPI.INT, MPI.SUM)
        };
        Request.waitAll(requests);
        assertThat(gathered).isEqualTo(isAlone() ? new int[] {3, 1} : new int[] {2});
        assertThat(sum).isEqualTo(isAlone() ? new int[] {4, 40} : new int[] {2, 20});
        int[] share = new int[2];
        inter.reduceScatterBlock(own, share, 2 / inter.getSize(), MPI.INT, MPI.SUM);
        assertThat(share).isEqualTo(new int[][] {{20, 0}, {4, 40}, {2, 0}}[WORLD.getRank()]);
        assertFails(MPI.ERR_COMM, "in place", () -> inter.allReduce(own, 2, MPI.INT, MPI.SUM));
    }

    static void theRootsOwnGroupStaysOut() throws MPIException {
        Intercomm inter = join();
        int root = new int[] {MPI.ROOT, 1, MPI.PROC_NULL}[WORLD.getRank()];
        int[] value = {10 + WORLD.getRank()};
        inter.bcast(value, 1, MPI.INT, root);
        assertThat(value[0]).isEqualTo(WORLD.getRank() == 2 ? 12 : 10);
        int[] result = {-1};
        inter.reduce(new int[] {WORLD.getRank()}, result, 1, MPI.INT, MPI.SUM, root);
        assertThat(result[0]).isEqualTo(WORLD.getRank() == 0 ? 1 : -1);
    }

    static void aPublishedPortAcceptsAgainAndAgain() throws MPIException {
        String port = WORLD.getRank() == 0 ? Intracomm.openPort() : null;
        if (port != null) {
            assertThat(port).contains("/127.0.0.1/");
            Intracomm.publishName("service", port);
        }
        WORLD.barrier();
        int[] value = {WORLD.getRank()};
        if (port == null) {
            Intercomm server = MPI.COMM_SELF.connect(Intracomm.lookupName("service"), 0);
            server.send(value, 1, MPI.INT, 0, 0);
            server.disconnect();
            return;
        }
        int sum = 0;
        for (int i = 0; i < 2; i++) {
            Intercomm client = MPI.COMM_SELF.accept(port, 0);
            client.recv(value, 1, MPI.INT, 0, 0);
            client.disconnect();
            sum += value[0];
        }
        assertThat(sum).isEqualTo(3);
        Intracomm.unpublishName("service", port);
        Intracomm.closePort(port);
        assertFails(MPI.ERR_NAME, "service", () -> Intracomm.lookupName("service"));
    }

    static void aPortTurnsAwayACallerWithoutItsSecret() throws MPIException {
        char[] name = new char[MPI.MAX_PORT_NAME];
        if (WORLD.getRank() == 0) {
            String opened = Intracomm.openPort();
            opened.getChars(0, opened.length(), name, 0);
        }
        WORLD.bcast(name, name.length, MPI.CHAR, 0);
        String port = new String(name);
        if (WORLD.getRank() == 0) {
            assertThat(MPI.COMM_SELF.accept(port, 0).getRemoteSize()).isOne();
            Intracomm.closePort(port);
        } else if (WORLD.getRank() == 1) {
            String forged = port.substring(0, port.lastIndexOf('/') + 1) + "0".repeat(64);
            assertFails(MPI.ERR_PORT, "does not share the secret", () -> MPI.COMM_SELF.connect(forged, 0));
            MPI.COMM_SELF.connect(port, 0);
        }
    }

    static void aListenerWithoutTheSecretLearnsNothingThatOpensThePort() throws Exception {
        if (WORLD.getRank() == 0) {
            String port = Intracomm.openPort();
            Intracomm.publishName("guarded", port);
            WORLD.barrier();
            assertThat(MPI.COMM_SELF.accept(port, 0).getRemoteSize()).isOne();
            Intracomm.closePort(port);
            return;
        }
        WORLD.barrier();
        if (WORLD.getRank() == 1) {
            String port = Intracomm.lookupName("guarded");
            String[] fields = port.split("/", -1);
            byte[] overheard = overhearACaller(fields);
            assertThat(HexFormat.of().formatHex(overheard)).isNotEmpty().doesNotContain(fields[3].substring(0, 16));
            assertThat(new String(overheard, ISO_8859_1)).doesNotContain(fields[3].substring(0, 16));
            try (Socket replay = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(fields[2]))) {
                replay.getOutputStream().write(overheard);
                // The port hangs up after its challenge, and sends no proof.
                assertThat(replay.getInputStream().readAllBytes()).hasSize(Handshake.CHALLENGE_BYTES);
            }
            MPI.COMM_SELF.connect(port, 0);
        }
    }

    /** Has a caller that knows a port's secret connect to a listener that does not, and returns all that it sent. */
    private static byte[] overhearACaller(String[] fields) throws Exception {
        try (ServerSocket impostor = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            FutureTask<byte[]> overheard = new FutureTask<>(() -> {
                try (Socket caller = impostor.accept()) {
                    caller.getOutputStream().write(new byte[Handshake.CHALLENGE_BYTES + Handshake.PROOF_BYTES]);
                    return caller.getInputStream().readAllBytes();
                }
            });
            Thread.ofPlatform().daemon().start(overheard);
            String diverted = String.join("/", fields[0], fields[1], "" + impostor.getLocalPort(), fields[3]);
            assertFails(MPI.ERR_PORT, "does not share the secret", () -> MPI.COMM_SELF.connect(diverted, 0));
            return overheard.get(1, TimeUnit.MINUTES);
        }
    }

    static void theRootsFailureIsEveryRanks() throws MPIException {
        assertFails(MPI.ERR_PORT, "not the name of a port", () -> WORLD.connect("nonsense", 1));
        assertFails(
                MPI.ERR_SPAWN,
                "no-such-program",
                () -> WORLD.spawn("./no-such-program", null, 1, MPI.INFO_NULL, 1, null));
        int[] codes = new int[1];
        assertFails(MPI.ERR_SPAWN, "spawn failed", () -> WORLD.spawn("true", null, 1, MPI.INFO_NULL, 1, codes));
        assertThat(codes).containsExactly(MPI.ERR_SPAWN);
        Info elsewhere = new Info();
        elsewhere.set("hostfile", "hosts");
        assertFails(MPI.ERR_UNSUPPORTED_OPERATION, "hostfile", () -> WORLD.spawn("true", null, 1, elsewhere, 1, null));
    }

    private static boolean isAlone() throws MPIException {
        return WORLD.getRank() == 1;
    }

    private static Intercomm join() throws MPIException {
        return WORLD.createIntercomm(WORLD.split(WORLD.getRank() % 2, -WORLD.getRank()), 0, isAlone() ? 2 : 1, 77);
    }
}
