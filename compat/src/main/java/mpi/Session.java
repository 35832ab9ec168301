package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_OTHER;

import io.jmpi.compat.comm.ClosingWait;
import io.jmpi.compat.dpm.Universe;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The time from Init to Finalize. MPI's API is static, so there is one for each class loader of this package. */
record Session(Universe process, int threadLevel, Thread mainThread, Intercomm parent) {
    private static final List<String> LEVEL_NAMES =
            List.of("MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE");

    private static volatile @Nullable Session running;
    private static volatile boolean ended;

    static synchronized Session begin(List<String> arguments, int threadLevel) throws MPIException {
        if (hasBegun()) {
            throw new MPIException(MPI.ERR_OTHER, "MPI has been initialized before; call Init once in a process", null);
        }
        if (threadLevel < 0 || threadLevel >= LEVEL_NAMES.size()) {
            throw new MPIException(
                    MPI.ERR_ARG,
                    "there is no thread level " + threadLevel + "; give one of THREAD_SINGLE to THREAD_MULTIPLE",
                    null);
        }
        Universe universe;
        try {
            universe = Universe.start();
        } catch (RuntimeException e) {
            throw Errors.WORLD.raise(e);
        }
        Intercomm parent = new Intercomm(new Errors(Errhandler.FATAL));
        parent.predefine(universe.parent, "MPI_COMM_PARENT");
        MPI.COMM_WORLD.predefine(universe.world, "MPI_COMM_WORLD");
        MPI.COMM_SELF.predefine(universe.self, "MPI_COMM_SELF");
        describeProcess(arguments, universe.world.size(), threadLevel);
        Session session = new Session(universe, threadLevel, Thread.currentThread(), parent);
        running = session;
        return session;
    }

    static synchronized void end() throws MPIException {
        try {
            Errors.WORLD.run(() -> universe().finish(new ClosingWait(MPI.class, "MPI.Finalize")));
        } finally {
            if (isRunning()) {
                ended = true;
                running = null;
                MPI.COMM_WORLD.handle = null;
                MPI.COMM_SELF.handle = null;
            }
        }
    }

    static boolean hasBegun() {
        return isRunning() || ended;
    }

    static boolean isRunning() {
        return running != null;
    }

    static boolean hasEnded() {
        return ended;
    }

    static Session current() {
        Session session = running;
        if (session == null) {
            throw ERR_OTHER.error(
                    ended
                            ? "MPI is finalized; make every call before MPI.Finalize"
                            : "MPI is not initialized; call MPI.Init first");
        }
        return session;
    }

    static Universe universe() {
        return current().process;
    }

    private static void describeProcess(List<String> arguments, int size, int threadLevel) {
        Map<String, String> facts = MPI.INFO_ENV.entries();
        facts.put("command", System.getProperty("sun.java.command", "java").split(" ", 2)[0]);
        if (!arguments.isEmpty()) {
            facts.put("argv", String.join(" ", arguments));
        }
        facts.put("maxprocs", Integer.toString(size));
        facts.put("soft", Integer.toString(size));
        facts.put("host", Universe.hostName());
        facts.put("arch", System.getProperty("os.arch").replace("amd64", "x86_64"));
        facts.put("wdir", System.getProperty("user.dir"));
        facts.put("thread_level", LEVEL_NAMES.get(threadLevel));
    }
}
