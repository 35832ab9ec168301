package io.jmpi.it.compat;

import static io.jmpi.it.compat.Scenarios.SIZE;
import static io.jmpi.it.compat.Scenarios.WORLD;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import mpi.Intracomm;
import mpi.MPI;
import mpi.Prequest;
import mpi.Request;

/** Sends of up to 64 KiB, which return without their receives. Each scenario deadlocks if one waits. */
final class SendScenarios {
    private static final int LIMIT = 64 << 10;

    private SendScenarios() {}

    /** Together they are more than the receiver's credit. */
    static void allRanksMaySendManyMessagesFirst() {
        int[] lengths = {LIMIT, 1, LIMIT - 1, 40_000, 20_000, 3_000};
        byte[] out = new byte[LIMIT];
        for (int i = 0; i < 600; i++) {
            int length = lengths[i % lengths.length];
            out[0] = (byte) i;
            out[length - 1] = (byte) i;
            WORLD.send(out, length, MPI.BYTE, next(), 0);
        }
        WORLD.barrier();
        byte[] in = new byte[LIMIT];
        for (int i = 0; i < 600; i++) {
            int length = WORLD.recv(in, LIMIT, MPI.BYTE, previous(), 0).getCount(MPI.BYTE);
            assertThat(length).isEqualTo(lengths[i % lengths.length]);
            assertThat(new byte[] {in[0], in[length - 1]}).containsOnly((byte) i);
        }
    }

    static void everyFormOfTheStandardModeReturnsAndKeepsItsOrder() {
        Intracomm comm = WORLD.dup();
        ByteBuffer out = MPI.newByteBuffer(LIMIT);
        Request longer = comm.iSend(new byte[2 * LIMIT], 2 * LIMIT, MPI.BYTE, next(), 0);
        comm.iSend(out.put(0, (byte) 1), LIMIT, MPI.BYTE, next(), 0).waitFor();
        Prequest persistent = comm.sendInit(out.put(0, (byte) 2), LIMIT, MPI.BYTE, next(), 0);
        persistent.start();
        persistent.waitFor();
        persistent.free();
        comm.sendRecv(out.put(0, (byte) 3), LIMIT, MPI.BYTE, next(), 0, null, 0, MPI.BYTE, MPI.PROC_NULL, 0);
        comm.send(out.put(0, (byte) 4), LIMIT, MPI.BYTE, next(), 0);
        out.put(0, (byte) 5);
        WORLD.barrier();
        byte[] in = new byte[2 * LIMIT];
        for (byte expected = 0; expected <= 4; expected++) {
            comm.recv(in, in.length, MPI.BYTE, previous(), 0);
            assertThat(in[0]).isEqualTo(expected);
        }
        longer.waitFor();
        comm.free();
    }

    static void aMessageOutlivesItsSendersCommunicator() {
        Intracomm comm = WORLD.dup();
        byte[] bytes = new byte[LIMIT];
        if (WORLD.getRank() == 0) {
            bytes[LIMIT - 1] = 7;
            comm.send(bytes, LIMIT, MPI.BYTE, 1, 0);
            comm.free();
        }
        WORLD.barrier();
        if (WORLD.getRank() == 1) {
            comm.recv(bytes, LIMIT, MPI.BYTE, 0, 0);
            assertThat(bytes[LIMIT - 1]).isEqualTo((byte) 7);
        }
        if (WORLD.getRank() != 0) {
            comm.free();
        }
    }

    static void aCopiedMessageCanStillBeCancelled() {
        Request send = WORLD.iSend(new byte[LIMIT], LIMIT, MPI.BYTE, next(), 0);
        send.cancel();
        assertThat(send.waitStatus().isCancelled()).isTrue();
        WORLD.barrier();
        assertThat(WORLD.iProbe(previous(), 0)).isNull();
    }

    private static int next() {
        return (WORLD.getRank() + 1) % SIZE;
    }

    private static int previous() {
        return (WORLD.getRank() + SIZE - 1) % SIZE;
    }
}
