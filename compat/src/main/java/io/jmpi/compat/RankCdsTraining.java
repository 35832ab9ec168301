package io.jmpi.compat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Rendezvous;
import io.jmpi.Request;
import java.io.File;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import mpi.MPI;
import mpi.MPIException;

/** Does what most programs do, on loopback, so that the JVM can archive the classes that a rank needs. */
public final class RankCdsTraining {
    private static final int LONG_COUNT = 1 << 14;

    private RankCdsTraining() {}

    public static void main(String[] args) throws IOException, ClassNotFoundException, MPIException {
        MPI.Init(args);
        MPI.COMM_WORLD.allReduce(new int[1], 1, MPI.INT, MPI.SUM);
        MPI.Finalize();
        try (Rendezvous rendezvous = Rendezvous.open(2)) {
            CompletableFuture<Void> other = CompletableFuture.runAsync(
                    () -> exercise(rendezvous.ticket(), 1), task -> new Thread(task).start());
            exercise(rendezvous.ticket(), 0);
            other.join();
        }
        for (String jar : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            loadOwnClasses(jar);
        }
    }

    private static void exercise(String ticket, int rank) {
        try (Mpi mpi = Mpi.join(ticket, rank);
                Communicator pair = mpi.world().split(0, 0);
                MpiBuffer floats = mpi.allocate(Datatype.FLOAT, LONG_COUNT)) {
            MpiBuffer array = MpiBuffer.of(new float[LONG_COUNT]);
            Request.awaitAll(pair.irecv(array, 1 - rank, 0), pair.isend(floats, 1 - rank, 0));
            pair.allReduce(floats, Op.SUM);
            pair.broadcast(array, 0);
            pair.barrier();
        }
    }

    /** Covers the paths that this program cannot run, such as libfabric's. */
    private static void loadOwnClasses(String path) throws IOException, ClassNotFoundException {
        try (JarFile jar = new JarFile(path)) {
            for (JarEntry entry : jar.stream().toList()) {
                String file = entry.getName();
                if (file.endsWith(".class") && !file.contains("/netty/") && !file.contains("-info")) {
                    String name = file.substring(0, file.lastIndexOf('.')).replace('/', '.');
                    Class.forName(name, false, RankCdsTraining.class.getClassLoader());
                }
            }
        }
    }
}
