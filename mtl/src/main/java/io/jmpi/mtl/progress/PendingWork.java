package io.jmpi.mtl.progress;

import io.jmpi.sys.DontInline;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Work that no arriving frame will trigger, since it waits for room in a channel, a device or a particular thread. */
public final class PendingWork {
    private final ArrayDeque<Task> stalled = new ArrayDeque<>();
    private final Map<Thread, List<Runnable>> byThread = new HashMap<>();

    /** Something that polls try to advance. */
    public abstract static class Task {
        private boolean queued;

        /** Does what is possible now, and returns how much work that was. */
        protected abstract int resume();
    }

    /** Has the next poll resume a task once. */
    public void retry(Task task) {
        if (!task.queued) {
            task.queued = true;
            stalled.add(task);
        }
    }

    /** Has a thread run {@code step} when it next polls. */
    public void leaveTo(Thread thread, Runnable step) {
        if (!byThread.containsKey(thread)) {
            byThread.keySet().removeIf(other -> !other.isAlive());
        }
        byThread.computeIfAbsent(thread, _ -> new ArrayList<>()).add(step);
    }

    public boolean hasStalledTasks() {
        return !stalled.isEmpty();
    }

    void clear() {
        stalled.clear();
        byThread.clear();
    }

    int run() {
        return (byThread.isEmpty() ? 0 : runOwnSteps()) + (stalled.isEmpty() ? 0 : resumeTasks());
    }

    private int runOwnSteps() {
        List<Runnable> steps = byThread.remove(Thread.currentThread());
        if (steps == null) {
            return 0;
        }
        steps.forEach(Runnable::run);
        return steps.size();
    }

    @DontInline
    private int resumeTasks() {
        int work = 0;
        for (int remaining = stalled.size(); remaining > 0 && !stalled.isEmpty(); remaining--) {
            Task task = stalled.remove();
            task.queued = false;
            work += task.resume();
        }
        return work;
    }
}
