package io.jmpi.it.compat;

import static io.jmpi.it.compat.Scenarios.WORLD;
import static io.jmpi.it.compat.Scenarios.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import java.util.Arrays;
import mpi.Comm;
import mpi.Interop;
import mpi.MPI;
import mpi.MPIException;
import mpi.Message;
import mpi.Prequest;
import mpi.Request;
import mpi.Status;

final class MessageScenarios {
    private static final int LARGE = 200_000;

    private MessageScenarios() {}

    static void everyModeCarriesArraysWithoutBlocking() throws MPIException {
        int rank = WORLD.getRank();
        int[] in = new int[4];
        Request[] requests = new Request[8];
        for (int mode = 0; mode < 4; mode++) {
            requests[mode] = WORLD.iRecv(MPI.slice(in, mode), 1, MPI.INT, previous(), mode);
        }
        WORLD.barrier();
        requests[4] = WORLD.iSend(new int[] {rank}, 1, MPI.INT, next(), 0);
        requests[5] = WORLD.isSend(new int[] {rank + 10}, 1, MPI.INT, next(), 1);
        requests[6] = WORLD.ibSend(new int[] {rank + 20}, 1, MPI.INT, next(), 2);
        requests[7] = WORLD.irSend(new int[] {rank + 30}, 1, MPI.INT, next(), 3);
        Status[] statuses = Request.waitAllStatus(requests);
        assertThat(in).containsExactly(previous(), previous() + 10, previous() + 20, previous() + 30);
        assertThat(statuses[2].getSource()).isEqualTo(previous());
        assertThat(statuses[2].getTag()).isEqualTo(2);
        assertThat(statuses[2].getCount(MPI.SHORT)).isEqualTo(2);
        assertThat(statuses[2].getCount(MPI.LONG)).isEqualTo(MPI.UNDEFINED);
        assertThat(requests).allMatch(Request::isNull);
    }

    static void aFreedRequestKeepsItsBufferAlive() throws MPIException {
        WORLD.iSend(MPI.newIntBuffer(LARGE).put(LARGE - 1, 7), LARGE, MPI.INT, next(), 0)
                .free();
        System.gc();
        WORLD.barrier();
        int[] in = new int[LARGE];
        WORLD.recv(in, LARGE, MPI.INT, previous(), 0);
        assertThat(in[LARGE - 1]).isEqualTo(7);
    }

    static void aBufferedSendCopiesAndIsBoundedByItsBuffer() throws MPIException {
        byte[] out = new byte[LARGE];
        assertFails(MPI.ERR_BUFFER, "attachBuffer", () -> WORLD.bSend(out, LARGE, MPI.BYTE, next(), 0));
        byte[] attached = new byte[LARGE + MPI.BSEND_OVERHEAD];
        MPI.attachBuffer(attached);
        out[LARGE - 1] = 1;
        WORLD.bSend(out, LARGE, MPI.BYTE, next(), 0);
        out[LARGE - 1] = 2;
        assertFails(MPI.ERR_BUFFER, "in use", () -> WORLD.bSend(out, LARGE, MPI.BYTE, next(), 0));
        WORLD.barrier();
        WORLD.recv(out, LARGE, MPI.BYTE, previous(), 0);
        assertThat(out[LARGE - 1]).isOne();
        assertThat(MPI.detachBuffer()).isSameAs(attached);
        assertThat(MPI.detachBuffer()).isNull();
    }

    static void persistentRequestsSendWhatTheBufferHoldsAtEachStart() throws MPIException {
        int[] out = new int[1];
        int[] in = new int[1];
        Prequest[] requests = {
            WORLD.recvInit(in, 1, MPI.INT, previous(), 0), WORLD.bSendInit(out, 1, MPI.INT, next(), 0)
        };
        assertThat(Request.waitAny(requests)).isEqualTo(MPI.UNDEFINED);
        for (out[0] = 1; out[0] <= 3; out[0]++) {
            Prequest.startAll(requests);
            Request.waitAll(requests);
            assertThat(in).isEqualTo(out);
        }
        assertThat(requests[0].isNull()).isFalse();
        requests[0].free();
        assertThat(requests[0].isNull()).isTrue();
        assertFails(MPI.ERR_REQUEST, "freed", requests[0]::start);
    }

    static void waitsOnArraysPassOverWhatIsNotActive() throws MPIException {
        Comm self = MPI.COMM_SELF;
        Request[] requests = {
            null, self.iRecv(new int[1], 1, MPI.INT, 0, 1), MPI.REQUEST_NULL, self.iRecv(new int[1], 1, MPI.INT, 0, 3)
        };
        assertThat(Request.testAnyStatus(requests)).isNull();
        assertThat(Request.testSome(requests)).isEmpty();
        self.send(new int[1], 1, MPI.INT, 0, 3);
        assertThat(Request.waitSome(requests)).containsExactly(3);
        assertThat(Request.testAll(requests)).isFalse();
        requests[1].cancel();
        assertThat(requests[1].getStatus().isCancelled()).isTrue();
        assertThat(Request.waitAny(requests)).isOne();
        assertThat(Request.waitSome(requests)).isNull();
    }

    static void aTruncatedMessageFailsOnlyItsOwnRequest() throws MPIException {
        int[] second = new int[1];
        Request[] requests = {
            WORLD.iRecv(new int[1], 1, MPI.INT, previous(), 0), WORLD.iRecv(second, 1, MPI.INT, previous(), 0)
        };
        WORLD.send(new int[2], 2, MPI.INT, next(), 0);
        WORLD.send(new int[] {5}, 1, MPI.INT, next(), 0);
        assertFails(MPI.ERR_IN_STATUS, "request 0 failed with MPI_ERR_TRUNCATE", () -> Request.waitAll(requests));
        assertThat(second).containsExactly(5);
    }

    static void aMatchedProbeReservesItsMessage() throws MPIException {
        WORLD.send(new long[] {1, 2, 3}, 3, MPI.LONG, next(), 9);
        Message message = new Message();
        long[] in = new long[message.mProbe(MPI.ANY_SOURCE, MPI.ANY_TAG, WORLD).getCount(MPI.LONG)];
        assertThat(WORLD.iProbe(previous(), 9)).isNull();
        message.imRecv(in, in.length, MPI.LONG).waitFor();
        assertThat(in).containsExactly(1, 2, 3);
        assertThat(message.isNull()).isTrue();
    }

    static void sendRecvReplaceRotatesLargeMessages() throws MPIException {
        double[] values = new double[LARGE];
        Arrays.fill(values, WORLD.getRank());
        WORLD.sendRecvReplace(values, LARGE, MPI.DOUBLE, next(), 0, previous(), 0);
        assertThat(Arrays.stream(values).sum()).isEqualTo((double) previous() * LARGE);
    }

    static void badArgumentsHaveTheirErrorClasses() {
        int[] one = new int[1];
        assertFails(MPI.ERR_RANK, "give 0 to 2", () -> WORLD.send(one, 1, MPI.INT, 3, 0));
        assertFails(MPI.ERR_TAG, "tag -1", () -> WORLD.send(one, 1, MPI.INT, 0, MPI.ANY_TAG));
        assertFails(MPI.ERR_COUNT, "-1", () -> WORLD.recv(one, -1, MPI.INT, 0, 0));
        assertFails(MPI.ERR_TYPE, "null", () -> WORLD.send(one, 1, MPI.DATATYPE_NULL, 0, 0));
        assertFails(MPI.ERR_ROOT, "root 7", () -> WORLD.bcast(one, 1, MPI.INT, 7));
        assertFails(MPI.ERR_OP, "BAND", () -> WORLD.allReduce(new float[1], 1, MPI.FLOAT, MPI.BAND));
        assertFails(MPI.ERR_COMM, "predefined", WORLD::free);
        assertFails(MPI.ERR_OTHER, "once", () -> MPI.Init(new String[0]));
    }

    static void messagesCrossBetweenTheTwoApis() throws MPIException {
        Communicator world = Interop.communicator(WORLD);
        assertThat(world).isSameAs(Interop.mpi().world());
        int[] in = new int[2];
        WORLD.send(new int[] {1}, 1, MPI.INT, next(), 0);
        world.send(MpiBuffer.of(new int[] {2}), next(), 0);
        world.recv(MpiBuffer.of(in).slice(0, 1), previous(), 0);
        WORLD.recv(MpiBuffer.of(in).slice(1, 1), 1, MPI.INT, previous(), 0);
        assertThat(in).containsExactly(1, 2);
    }

    private static int next() throws MPIException {
        return (WORLD.getRank() + 1) % Scenarios.SIZE;
    }

    private static int previous() throws MPIException {
        return (WORLD.getRank() + Scenarios.SIZE - 1) % Scenarios.SIZE;
    }
}
