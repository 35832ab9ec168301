package io.jmpi.launcher;

import io.jmpi.examples.bench.Bench;
import io.jmpi.launcher.output.Output;
import io.jmpi.launcher.output.Stream;
import io.jmpi.launcher.program.Installation;
import io.jmpi.runtime.jvm.Program;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The command {@code jmpi bench}, which checks a benchmark's options and then launches it. */
@Command(name = BenchCommand.NAME, description = "Run an OSU-style benchmark. See jmpi bench --help.")
final class BenchCommand {
    static final String NAME = "bench";

    private static final int DEFAULT_RANKS = 2;

    private BenchCommand() {}

    static int run(List<String> args) {
        LaunchOptions options = new LaunchOptions(DEFAULT_RANKS);
        CommandLine launcher = Commands.parser(options);
        CommandLine benchmark = Bench.commandLine().setUsageHelpWidth(launcher.getUsageHelpWidth());
        BenchArguments split = BenchArguments.split(args, launcher.getCommandSpec(), benchmark.getCommandSpec());
        launcher.parseArgs(split.launchOptions().toArray(new String[0]));

        benchmark.parseArgs(split.benchmarkArguments().toArray(new String[0]));
        if (benchmark.isUsageHelpRequested()) {
            benchmark.usage(System.out);
            System.out.println("\nThe options of jmpirun apply too, with " + DEFAULT_RANKS + " ranks by default:");
            System.out.print(launcher.getHelp().optionList());
            return 0;
        }
        List<String> arguments = new ArrayList<>(split.benchmarkArguments());
        if (Output.terminals().contains(Stream.STDERR)) {
            arguments.addFirst(Bench.SHOW_PROGRESS);
        }
        Program program = Installation.builtIn(Bench.class.getName(), split.jvmOptions(), arguments);
        JobPlan plan = JobPlan.of(options, List.of(new JobPlan.AppSpec(options.first, program)));
        Bench.check(benchmark, plan.size());
        return Launch.run(plan);
    }
}
