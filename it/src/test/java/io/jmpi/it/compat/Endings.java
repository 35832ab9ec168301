package io.jmpi.it.compat;

import mpi.Comm;
import mpi.GraphComm;
import mpi.Intercomm;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Request;

/** A program of two ranks that leaves something to Finalize. The argument says what. */
public final class Endings {
    private static final Intracomm WORLD = MPI.COMM_WORLD;
    private static final int LIMIT = 64 << 10;
    private static final int LARGE = 200_000;

    private Endings() {}

    public static void main(String[] args) throws InterruptedException {
        MPI.Init(args);
        WORLD.setErrhandler(MPI.ERRORS_RETURN);
        boolean first = WORLD.getRank() == 0;
        switch (args[0]) {
            case "tidy" -> leaveNothingAmiss(first);
            case "careless" -> forgetRequestsAndMessages(first);
            case "neighbor" -> skipANeighborCollective(first);
            case "roots" -> haveTwoRoots();
            case "flood" -> flood(first);
            case "parent" -> spawnASender();
            case "child" -> sendEverything(Intercomm.getParent(), 0);
            default -> throw new IllegalArgumentException(args[0]);
        }
        try {
            MPI.Finalize();
        } catch (MPIException e) {
            System.out.println("caught " + e.getMessage());
        }
    }

    private static void leaveNothingAmiss(boolean first) {
        WORLD.iRecv(new int[1], 1, MPI.INT, MPI.ANY_SOURCE, 9).free();
        Request cancelled = WORLD.iRecv(new int[1], 1, MPI.INT, MPI.ANY_SOURCE, 8);
        cancelled.cancel();
        cancelled.free();
        WORLD.createGroup(WORLD.getGroup(), 0);
        WORLD.createCart(new int[] {2}, new boolean[] {true}, false)
                .neighborAllGather(new int[1], 1, MPI.INT, new int[2], 1, MPI.INT);
        if (first) {
            Intracomm.publishName("nobody looks this up", Intracomm.openPort());
            sendEverything(WORLD, 1);
        } else {
            receiveEverything(WORLD, 0);
        }
    }

    private static void forgetRequestsAndMessages(boolean first) {
        if (first) {
            WORLD.send(new int[1], 1, MPI.INT, 1, 5);
            WORLD.send(new byte[LIMIT], LIMIT, MPI.BYTE, 1, 5);
            WORLD.iRecv(new int[1], 1, MPI.INT, 1, 6);
        }
    }

    /** The only edge leads from rank 0 to rank 1, so rank 0 needs no answer. */
    private static void skipANeighborCollective(boolean first) {
        int[] none = {};
        GraphComm graph = WORLD.createDistGraphAdjacent(
                first ? none : new int[] {0}, first ? new int[] {1} : none, MPI.INFO_NULL, false);
        if (first) {
            graph.neighborAllGather(new int[1], 1, MPI.INT, null, 0, MPI.INT);
        }
    }

    private static void haveTwoRoots() {
        WORLD.dup().iBcast(new int[1], 1, MPI.INT, WORLD.getRank()).free();
    }

    /** Sends several times as much as the heap holds, to a rank that receives only once the sender has to wait. */
    private static void flood(boolean first) throws InterruptedException {
        int messages = 3_000;
        byte[] bytes = new byte[LIMIT];
        if (first) {
            Thread sender = Thread.ofPlatform().start(() -> {
                for (int i = 0; i < messages; i++) {
                    WORLD.send(bytes, LIMIT, MPI.BYTE, 1, 0);
                }
            });
            Threads.awaitIn(sender, "io.jmpi.Communicator", "send");
            WORLD.barrier();
            sender.join();
        } else {
            WORLD.barrier();
            for (int i = 0; i < messages; i++) {
                WORLD.recv(bytes, LIMIT, MPI.BYTE, 0, 0);
            }
            System.out.println("received all");
        }
    }

    private static void spawnASender() {
        String[] arguments = {Endings.class.getName(), "child"};
        receiveEverything(WORLD.spawn("java", arguments, 1, MPI.INFO_NULL, 0, null), 0);
    }

    /** Each of these sends is pending when its call returns. */
    private static void sendEverything(Comm comm, int to) {
        MPI.attachBuffer(new byte[LARGE]);
        comm.send(new byte[LIMIT], LIMIT, MPI.BYTE, to, 0);
        comm.bSend(new byte[LARGE], LARGE, MPI.BYTE, to, 0);
        comm.iSend(new byte[LARGE], LARGE, MPI.BYTE, to, 0).free();
        comm.send(null, 0, MPI.BYTE, to, 1);
    }

    private static void receiveEverything(Comm comm, int from) {
        comm.recv(null, 0, MPI.BYTE, from, 1);
        int bytes = 0;
        for (int i = 0; i < 3; i++) {
            bytes += comm.recv(new byte[LARGE], LARGE, MPI.BYTE, from, 0).getCount(MPI.BYTE);
        }
        System.out.println("received " + (bytes == LIMIT + 2 * LARGE ? "all" : bytes));
    }
}
