package io.jmpi.it.compat;

import java.time.Duration;
import java.util.Arrays;
import mpi.Group;
import mpi.Intercomm;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Request;

/** A program that spawns copies of itself. The first argument is its part. */
public final class Family {
    static final int CHILDS_EXIT_CODE = 42;

    private Family() {}

    public static void main(String[] args) throws MPIException, InterruptedException {
        MPI.Init(args);
        Intercomm parent = Intercomm.getParent();
        switch (args[0]) {
            case "parents" -> parents();
            case "child" -> child(parent);
            case "parentOf" ->
                MPI.COMM_WORLD
                        .spawn("java", arguments(args[1]), 1, MPI.INFO_NULL, 0, null)
                        .barrier();
            case "aborter" -> MPI.COMM_WORLD.abort(CHILDS_EXIT_CODE);
            case "sleeper" -> {
                System.out.println("sleeping " + ProcessHandle.current().pid());
                Thread.sleep(Duration.ofMinutes(2));
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
        MPI.Finalize();
    }

    /** Rank 1 spawns two commands. Then rank 0 alone connects to the children, which makes a second joint job. */
    private static void parents() throws MPIException {
        Intracomm world = MPI.COMM_WORLD;
        String port = world.getRank() == 0 ? Intracomm.openPort() : null;
        if (port != null) {
            Intracomm.publishName("family", port);
        }
        String[][] arguments = {arguments("child"), arguments("child")};
        Intercomm children =
                world.spawnMultiple(new String[] {"java", "java"}, arguments, new int[] {1, 1}, null, 1, null);
        report("parent", children);
        if (port != null) {
            Intercomm callers = MPI.COMM_SELF.accept(port, 0);
            int[] numbers = new int[2];
            Request[] requests = {
                children.iRecv(numbers, 1, MPI.INT, 0, 0), callers.iRecv(MPI.slice(numbers, 1), 1, MPI.INT, 1, 0)
            };
            Request.waitAny(requests);
            Request.waitAny(requests);
            System.out.println("applications " + Arrays.toString(numbers) + ", the same processes "
                    + (Group.compare(callers.getRemoteGroup(), children.getRemoteGroup()) == MPI.IDENT));
            callers.disconnect();
        }
    }

    private static void child(Intercomm parent) throws MPIException {
        // They would describe a parent.
        for (String name : System.getenv().keySet()) {
            if (name.matches("OMPI_(COMM_WORLD|UNIVERSE)_.*|(JMPI_)?(LOCAL_)?(RANK|SIZE|WORLD_SIZE)")) {
                throw new AssertionError("a child has inherited " + name);
            }
        }
        report("child", parent);
        Intercomm server = MPI.COMM_WORLD.connect(Intracomm.lookupName("family"), 0);
        int[] number = {10 + (Integer) MPI.COMM_WORLD.getAttr(MPI.APPNUM)};
        (MPI.COMM_WORLD.getRank() == 0 ? parent : server).send(number, 1, MPI.INT, 0, 0);
        server.disconnect();
    }

    private static void report(String part, Intercomm others) throws MPIException {
        Intracomm all = others.merge(part.equals("parent"));
        System.out.println(part + " " + MPI.COMM_WORLD.getRank() + " of " + MPI.COMM_WORLD.getSize() + " is "
                + all.getRank() + " of " + all.getSize());
        all.free();
    }

    private static String[] arguments(String part) {
        return new String[] {Family.class.getName(), part};
    }
}
