package manual;

import static java.lang.foreign.ValueLayout.*;

import io.jmpi.*;
import java.lang.foreign.*;
import java.time.Duration;
import java.util.*;
import mpi.Interop;
import mpi.MPI;

/** What the manual's fragments take for granted. ManualTest puts each in place of the comment that names it. */
public class Scaffold {
    static final int tag = 1, root = 0, n = 4;
    static final MemoryLayout PARTICLE =
            MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_INT, MemoryLayout.paddingLayout(4));

    public static void main(String[] args) throws Exception {
        readme();
        embedding();
        elastic();
        migration(args);
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            messages(world.dup());
            collectives(world);
            communicators(world);
            datatypes(mpi, world);
            deviceMemory(mpi, world);
            windows(world);
            recovery(mpi);
        });
        System.out.println("All fragments ran");
    }

    static void readme() {
        // README.md 1
    }

    static void messages(Communicator world) {
        int dest = 1 - world.rank(), source = dest, left = dest, right = dest;
        MpiBuffer buffer = ints(1), outgoing = ints(1), incoming = ints(1);
        for (int i = 0; i < 3; i++) {
            world.send(buffer, dest, tag);
        }
        // docs/guide.md 2
    }

    static void collectives(Communicator world) {
        MpiBuffer gradients = MpiBuffer.of(new float[n]), block = ints(1), own = block;
        MpiBuffer all = ints(2), outgoing = ints(2), incoming = ints(2);
        long[] displacements = {1, 0}, counts = {1, 1};
        // docs/collectives.md 1
        request.await();
        // docs/collectives.md 2
        // docs/collectives.md 3
        double[] value = {-1 - world.rank()};
        world.allReduce(MpiBuffer.of(value), maxMagnitude);
        assert value[0] == 2;
    }

    static void communicators(Communicator world) {
        // docs/communicators.md 1
        // docs/communicators.md 2
    }

    static void datatypes(Mpi mpi, Communicator world) {
        int rows = 3, columns = 2, j = 1, dest = 1 - world.rank(), source = dest;
        double[] matrix = new double[rows * columns];
        // docs/datatypes.md 1
    }

    static void deviceMemory(Mpi mpi, Communicator world) {
        long pointer = mpi.allocate(Datatype.FLOAT, n, MemoryKind.DEVICE, Device.of(Device.Vendor.CUDA, 0)).address();
        long cudaStream = 0;
        float[] floats = new float[n];
        // docs/device-memory.md 1
        assert tensor.kind() == MemoryKind.DEVICE;
    }

    static void windows(Communicator world) {
        long[] values = {1, 2};
        int target = 1 - world.rank(), offset = 8;
        MpiBuffer one = MpiBuffer.of(new long[] {1}), ticket = MpiBuffer.of(new long[1]);
        // docs/windows.md 1
    }

    /** The worker's part follows the driver's, and so needs a job of its own. */
    static void embedding() {
        try (Rendezvous own = Rendezvous.open(1)) {
            String ticket = own.ticket();
            // docs/embedding.md 1
        }
    }

    static final String driverHost = "localhost", secret = "3f9c1b7e5a2d48600e6b9d4c7a1f8523";
    static int port;

    static void elastic() {
        try (Rendezvous any = Rendezvous.open(1)) {
            port = any.port();
        }
        Queue<WorkerEvent> events = new ArrayDeque<>();
        // docs/embedding.md 2
        assert events.size() == 3 * 4 : events;
    }

    static void awaitTraining() {
        runFour(Scaffold::elasticWorker);
    }

    static void elasticWorker() {
        // docs/embedding.md 3
    }

    static void train(Mpi mpi, Device gpu) {
        mpi.world().barrier();
    }

    static void runWorkers(String ticket) {
        runFour(() -> Mpi.join(ticket).close());
    }

    static void runFour(Runnable body) {
        List<Thread> workers = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            workers.add(Thread.ofPlatform().start(body));
        }
        for (Thread worker : workers) {
            try {
                worker.join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static void recovery(Mpi mpi) {
        // docs/embedding.md 4
        // docs/embedding.md 5
    }

    static void work(Communicator team) {
        team.barrier();
    }

    static void migration(String[] args) throws Exception {
        MPI.Init(args);
        float[] gradients = new float[n];
        // docs/migration.md 1
        MPI.Finalize();
    }

    static MpiBuffer ints(int count) {
        return MpiBuffer.of(new int[count]);
    }
}
