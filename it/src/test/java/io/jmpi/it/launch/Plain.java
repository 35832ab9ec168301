package io.jmpi.it.launch;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** Programs that do not join a job. The first argument names one. */
public final class Plain {
    static final int LONG_LINE = 1 << 20;

    private static final String RANK = System.getenv("JMPI_RANK");

    private static Object hoard;

    private Plain() {}

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "describe" -> describe(List.of(args).subList(1, args.length));
            case "resources" ->
                System.out.println(Runtime.getRuntime().availableProcessors() + " "
                        + Runtime.getRuntime().maxMemory());
            case "chatter" -> chatter();
            case "binary" -> System.out.write(binary());
            case "stdin" -> System.out.println(RANK + " read " + System.in.readAllBytes().length);
            case "flood" -> flood();
            case "prompt" -> prompt();
            case "throw" -> throwBesideAPool();
            case "throw-in-thread" -> throwInAThread();
            case "fill-heap" -> fillHeap();
            case "linger" -> linger();
            case "abandon-children" -> abandonChildren();
            default -> throw new IllegalArgumentException(args[0]);
        }
        System.out.flush();
    }

    static byte[] binary() {
        byte[] bytes = new byte[300_000];
        new Random(1).nextBytes(bytes);
        return bytes;
    }

    @SuppressWarnings("restricted")
    private static void describe(List<String> args) throws ClassNotFoundException {
        // Without native access this would print a warning.
        MemorySegment.NULL.reinterpret(0);
        Class.forName("io.jmpi.Rendezvous");
        Class.forName("jdk.incubator.vector.FloatVector");
        System.out.println("rank " + RANK + " of " + System.getenv("JMPI_SIZE") + " args=" + args + " property="
                + System.getProperty("colour") + " variable=" + System.getenv("SHAPE") + " assertions="
                + Plain.class.desiredAssertionStatus());
    }

    private static void chatter() {
        for (int i = 0; i < 300; i++) {
            System.out.printf("%s %s %s %d%n", "rank", RANK, "line", i);
            if (i % 100 == 0) {
                System.out.println(RANK.repeat(LONG_LINE));
                System.err.println("e".repeat(LONG_LINE));
            }
        }
        System.out.print("last of " + RANK);
    }

    private static void flood() {
        while (true) {
            System.out.println("more");
        }
    }

    private static void prompt() throws InterruptedException {
        System.out.print("Name? ");
        System.out.flush();
        Thread.sleep(Long.MAX_VALUE);
    }

    private static void throwBesideAPool() {
        Executors.newFixedThreadPool(1).execute(() -> {});
        Thread.setDefaultUncaughtExceptionHandler((_, _) -> System.out.println("own handler"));
        Runtime.getRuntime().addShutdownHook(new Thread(Plain::sleepForGood));
        throw new IllegalStateException("planted");
    }

    private static void throwInAThread() {
        Thread.ofPlatform().name("loader").start(() -> {
            throw new IllegalStateException("planted");
        });
        sleepForGood();
    }

    private static void fillHeap() {
        new Thread(Plain::sleepForGood).start();
        while (true) {
            hoard = new Object[] {hoard};
        }
    }

    /** Stays, with a child and a shutdown hook that never ends. */
    private static void linger() throws IOException {
        Runtime.getRuntime().addShutdownHook(new Thread(Plain::sleepForGood));
        Process child = new ProcessBuilder("sleep", "300").inheritIO().start();
        System.out.println("ready " + ProcessHandle.current().pid() + " " + child.pid());
        sleepForGood();
    }

    /** Both children hold stdout open. The second is a daemon, in a session of its own. */
    private static void abandonChildren() throws IOException, InterruptedException {
        Process child = new ProcessBuilder("sleep", "300").inheritIO().start();
        Process daemon =
                new ProcessBuilder("setsid", "sleep", "300").inheritIO().start();
        while (!Files.readString(Path.of("/proc/" + daemon.pid() + "/comm")).startsWith("sleep")) {
            Thread.sleep(1);
        }
        System.out.println(child.pid() + " " + daemon.pid());
    }

    static void sleepForGood() {
        while (true) {
            LockSupport.park();
        }
    }
}
