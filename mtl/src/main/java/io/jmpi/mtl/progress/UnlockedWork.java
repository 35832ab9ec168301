package io.jmpi.mtl.progress;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Slow work that comes up under the engine's lock, such as a user's operator. The thread that comes upon it does it as
 * soon as it has released the lock, and then takes the lock again to report the result.
 */
public final class UnlockedWork implements Runnable {
    private final EngineLock lock;
    private final Progress progress;
    private final List<Task> tasks = new ArrayList<>();
    private boolean cutOff;
    private boolean abandoned;

    private static final class Task {
        final Thread thread = Thread.currentThread();
        final Runnable work;
        final Runnable then;
        boolean taken;
        volatile boolean running;

        Task(Runnable work, Runnable then) {
            this.work = work;
            this.then = then;
        }
    }

    public UnlockedWork(EngineLock lock, Progress progress) {
        this.lock = lock;
        this.progress = progress;
    }

    /** Needs the lock. */
    public void add(Runnable work, Runnable then) {
        tasks.add(new Task(work, then));
        lock.runAfterRelease(this);
    }

    /** Needs the lock. */
    public boolean isEmpty() {
        return tasks.isEmpty();
    }

    /** Lets no further work begin, and returns whether no other thread is doing any. Needs the lock. */
    public boolean tryCutOff() {
        cutOff = true;
        boolean idle = true;
        for (int i = 0; i < tasks.size() && !abandoned; i++) {
            idle &= !tasks.get(i).running || tasks.get(i).thread.equals(Thread.currentThread());
        }
        return idle;
    }

    /** Stops waiting for the work that is under way, which may itself be waiting for the engine. Needs the lock. */
    public void abandon() {
        abandoned = true;
    }

    /** Does the calling thread's tasks, and those that they lead to. The caller does not hold the lock. */
    @Override
    public void run() {
        Task task = advance(null);
        while (task != null) {
            try {
                if (task.running) {
                    task.work.run();
                }
            } catch (RuntimeException | Error e) {
                task.running = false;
                progress.crashUnlocked(e);
            }
            task.running = false;
            task = advance(task);
        }
    }

    /** Ends one task, and takes the calling thread's next. */
    private @Nullable Task advance(@Nullable Task ended) {
        lock.lock();
        try {
            if (ended != null) {
                tasks.remove(ended);
                progress.run(ended.then);
            }
            for (Task task : tasks) {
                if (!task.taken && task.thread.equals(Thread.currentThread())) {
                    task.taken = true;
                    task.running = !cutOff;
                    return task;
                }
            }
            return null;
        } finally {
            // The loop that has called this takes whatever has been added, so it need not be entered again.
            lock.runAfterRelease(null);
            lock.unlock();
        }
    }
}
