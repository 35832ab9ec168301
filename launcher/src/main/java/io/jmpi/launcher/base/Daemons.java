package io.jmpi.launcher.base;

/** Starts the threads that last as long as a launcher or an agent does. */
public final class Daemons {
    private Daemons() {}

    /** Ends its thread if it is interrupted. */
    @FunctionalInterface
    public interface Work {
        void run() throws InterruptedException;
    }

    public static Thread start(String name, Work work) {
        return Thread.ofPlatform().name(name).daemon().start(() -> {
            try {
                work.run();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
    }
}
