package io.jmpi.launcher;

/** Starts the threads that last as long as a launcher or an agent does. */
final class Daemons {
    private Daemons() {}

    @FunctionalInterface
    interface Work {
        void run() throws InterruptedException;
    }

    static Thread start(String name, Work work) {
        return Thread.ofPlatform().name(name).daemon().start(() -> {
            try {
                work.run();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
    }
}
