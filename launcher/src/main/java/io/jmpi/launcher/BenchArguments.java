package io.jmpi.launcher;

import io.jmpi.runtime.jvm.JvmOptions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;

/** The arguments of {@code jmpi bench}, which may come in any order, sorted by whose they are. */
record BenchArguments(List<String> launchOptions, List<String> jvmOptions, List<String> benchmarkArguments) {
    static BenchArguments split(List<String> args, CommandSpec launcher, CommandSpec benchmark) {
        BenchArguments split = new BenchArguments(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        Deque<String> rest = new ArrayDeque<>(args);
        while (!rest.isEmpty()) {
            String arg = rest.remove();
            if (arg.startsWith("-x")
                    ? isWarmUpCount(arg, rest.isEmpty() ? "" : rest.element())
                    : RunArguments.isOption(arg, benchmark)) {
                split.benchmarkArguments.add(arg);
            } else if (RunArguments.isOption(RunArguments.respell(arg, launcher), launcher)
                    || arg.matches("-n\\d+|-x.+")) {
                split.launchOptions.addAll(RunArguments.takeOption(arg, rest, launcher));
            } else if (JvmOptions.isOne(arg)) {
                split.jvmOptions.add(RunArguments.takeJvmOption(arg, rest));
            } else {
                split.benchmarkArguments.add(arg);
            }
        }
        return split;
    }

    /** OSU's {@code -x} takes a number, and jmpirun's a variable's name, which never is one. */
    private static boolean isWarmUpCount(String arg, String next) {
        return (arg.equals("-x") ? arg + next : arg).matches("-x=?-?\\d+");
    }
}
