package io.jmpi.it.ofi;

import com.sun.management.ThreadMXBean;
import io.jmpi.ofi.CompletionHandler;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.Libfabric;
import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.provider.Affinity;
import io.jmpi.ofi.provider.CacheBounds;
import io.jmpi.ofi.provider.EndpointConfig;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicBoolean;

/** The programs that {@link ProcessTest} runs, each in a new JVM. Arguments: scenario, library, provider, job id. */
final class Scenarios {
    private final String library;
    private final String provider;
    private final long jobId;

    private Scenarios(String library, String provider, long jobId) {
        this.library = library.isEmpty() ? null : library;
        this.provider = provider;
        this.jobId = jobId;
    }

    public static void main(String[] arguments) throws Exception {
        Scenarios scenarios = new Scenarios(arguments[1], arguments[2], Long.parseLong(arguments[3]));
        Scenarios.class.getDeclaredMethod(arguments[0]).invoke(scenarios);
    }

    private Station open() {
        return new Station(Libfabric.load(library), provider, jobId);
    }

    /** Faults in every harmless way, prints its name, and polls until it is terminated. */
    void faultThenServe() throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
        Faults.whileAnotherThreadFaults(() -> Libfabric.load(library).providers());
        // A fault now would make shm's handler remove itself, and hide whether we did.
        Station station = open();

        Faults.interpretedNullCheck();
        Faults.nullChecksInHotLoop();
        Faults.overflowStack();
        System.gc();

        MemorySegment buffer = station.allocate(64);
        long receive = station.receive(buffer);
        System.out.println(HexFormat.of().formatHex(station.endpoint.name()));
        Station.pollUntil(() -> station.ended(receive), station);
        System.out.println(buffer.getString(0));
        Station.pollUntil(() -> false, station);
    }

    void openWhileFaulting() throws InterruptedException {
        Faults.whileAnotherThreadFaults(this::tryToOpen);
    }

    /** Prints the path of the library and the variables that a child inherits. */
    void showEnvironment() throws Exception {
        System.out.println(Libfabric.load(library).path());
        new ProcessBuilder("env").inheritIO().start().waitFor();
    }

    void listenOnLoopback() throws Exception {
        showSockets(new EndpointConfig(provider, true, jobId));
    }

    void listenForOtherHosts() throws Exception {
        showSockets(new EndpointConfig(provider, false, jobId));
    }

    void listenOnSecondNic() throws Exception {
        EndpointConfig config = new EndpointConfig(
                provider,
                false,
                InetAddress.ofLiteral("10.6.5.4"),
                jobId,
                EndpointConfig.Purpose.MESSAGES,
                false,
                Affinity.NONE,
                CacheBounds.DEFAULT,
                false);
        showSockets(config);
        showSockets(config.withPurpose(EndpointConfig.Purpose.RMA));
    }

    private void showSockets(EndpointConfig config) throws Exception {
        Endpoint endpoint = Libfabric.load(library).open(config);
        new ProcessBuilder("sh", "-c", "ss -Htuna | awk '{print $5}'")
                .inheritIO()
                .start()
                .waitFor();
        endpoint.close();
    }

    void tryToOpen() {
        try {
            open().close();
            System.out.println("opened");
        } catch (OfiException e) {
            System.out.println(e.getMessage());
        }
    }

    /** Lets something else take the rest of {@code /dev/shm}, and then sends through all of two regions' buffers. */
    void sendInFullShm() {
        try (Station a = open();
                Station b = open()) {
            try (OutputStream filler = Files.newOutputStream(Path.of("/dev/shm/filler"))) {
                byte[] page = new byte[4096];
                while (true) {
                    filler.write(page);
                }
            } catch (IOException full) {
                System.out.println("free: " + new File("/dev/shm").getUsableSpace());
            }
            long peer = a.meet(b);
            for (int length : new int[] {4096, 8 << 20}) {
                MemorySegment message = a.randomBytes(length);
                System.out.println("mismatch: " + a.deliver(message, peer, b).mismatch(message));
            }
            tryToOpen();
        }
    }

    /** Prints the threads that an endpoint adds, then the bytes that a batch of traffic allocates, once warm. */
    void measureFootprint() throws IOException {
        try (Station station = open()) {
            Traffic traffic = new Traffic(station);
            ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            long least = Long.MAX_VALUE;
            for (int batch = 0; batch < 10; batch++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 1000; i++) {
                    traffic.round();
                }
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            }
            System.out.println("threads: " + threadsStartedByThisOne());
            System.out.println("bytes: " + least);
        }
    }

    /** The JVM names its threads; one that C code starts keeps its parent's name. */
    private static long threadsStartedByThisOne() throws IOException {
        Path self = Path.of("/proc/thread-self").toRealPath();
        String name = Files.readString(self.resolve("comm"));
        String launcher = Long.toString(ProcessHandle.current().pid());
        long count = 0;
        for (String id : self.getParent().toFile().list()) {
            if (!id.equals(launcher) && !self.endsWith(id)) {
                count += Files.readString(self.resolveSibling(id).resolve("comm"))
                                .equals(name)
                        ? 1
                        : 0;
            }
        }
        return count;
    }

    /** The JVM's routine uses of SIGSEGV. */
    static final class Faults {
        /** The option that keeps {@link #interpretedNullCheck} faulting: compiled, it would learn to test first. */
        static final String KEEP_INTERPRETED = "-XX:CompileCommand=exclude,*Faults::interpretedNullCheck";

        private static int[] absent;

        static void whileAnotherThreadFaults(Runnable work) throws InterruptedException {
            AtomicBoolean working = new AtomicBoolean(true);
            Thread bystander = Thread.ofPlatform().daemon().start(() -> {
                while (working.get()) {
                    interpretedNullCheck();
                }
            });
            work.run();
            working.set(false);
            bystander.join();
        }

        static int interpretedNullCheck() {
            try {
                return absent.length;
            } catch (NullPointerException expected) {
                return -1;
            }
        }

        static long nullChecksInHotLoop() {
            int[] present = new int[1];
            long sum = 0;
            for (int i = 1; i <= 5_000_000; i++) {
                try {
                    sum += (i % 1_000_000 == 0 ? absent : present).length;
                } catch (NullPointerException expected) {
                    sum--;
                }
            }
            return sum;
        }

        static int overflowStack() {
            try {
                return overflowStack() + 1;
            } catch (StackOverflowError expected) {
                return 0;
            }
        }
    }

    /** Every data call, from an endpoint to itself, in code that allocates nothing of its own. */
    private static final class Traffic implements CompletionHandler {
        private final Endpoint endpoint;
        private final long self;
        private final long out;
        private final long in;
        private final long sendContext;
        private final long receiveContext;
        private int pending;

        Traffic(Station station) {
            endpoint = station.endpoint;
            self = endpoint.insert(endpoint.name());
            station.deliver(station.allocate(8), self, station);
            out = station.allocate(8).address();
            in = station.allocate(8).address();
            sendContext = station.newContext();
            receiveContext = station.newContext();
        }

        void round() {
            await(1, endpoint.receive(in, 8, 0, receiveContext) | endpoint.inject(out, 8, self));
            await(2, endpoint.receive(in, 8, 0, receiveContext) | endpoint.send(out, 8, 0, self, sendContext));
            await(
                    2,
                    endpoint.receiveTagged(in, 8, 0, 1, receiveContext)
                            | endpoint.sendTagged(out, 8, 0, self, 1, sendContext));
            long posted = endpoint.receiveTagged(in, 8, 0, 2, receiveContext);
            endpoint.cancel(receiveContext);
            await(1, posted);
            endpoint.registrar().registerHost(out, 8).release();
        }

        private void await(int completions, long results) {
            if (results != 0) {
                throw new AssertionError("A data call failed: " + results);
            }
            pending = completions;
            while (pending > 0) {
                endpoint.poll(this);
            }
        }

        @Override
        public void completed(long context, long length) {
            pending--;
        }

        @Override
        public void failed(long context, int error) {
            if (error != Abi.FI_ECANCELED) {
                throw new AssertionError(endpoint.describe(error));
            }
            pending--;
        }
    }
}
