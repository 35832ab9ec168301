package io.jmpi.it.contract;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.function.IntConsumer;

/** Runs parts of a rank's body on further threads, and passes their failures on. */
final class Threads {
    private Threads() {}

    static void onAnother(Runnable task) throws Exception {
        onEach(Thread.ofPlatform().daemon(), 1, _ -> task.run());
    }

    static void onEach(Thread.Builder builder, int count, IntConsumer task) throws Exception {
        List<FutureTask<Void>> results = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int index = i;
            results.add(new FutureTask<>(() -> task.accept(index), null));
            builder.start(results.getLast());
        }
        for (FutureTask<Void> result : results) {
            result.get();
        }
    }
}
