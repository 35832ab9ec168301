package io.jmpi.launcher.remote;

import io.jmpi.launcher.base.Crash;
import io.jmpi.launcher.node.Assignment;
import io.jmpi.launcher.node.Assignment.Seat;
import io.jmpi.launcher.node.Assignment.Share;
import io.jmpi.launcher.output.Stream;
import io.jmpi.launcher.program.AppContext;
import io.jmpi.launcher.program.Program;
import io.jmpi.launcher.remote.AgentMessage.Beat;
import io.jmpi.launcher.remote.AgentMessage.Done;
import io.jmpi.launcher.remote.AgentMessage.End;
import io.jmpi.launcher.remote.AgentMessage.Exited;
import io.jmpi.launcher.remote.AgentMessage.Failed;
import io.jmpi.launcher.remote.AgentMessage.Hello;
import io.jmpi.launcher.remote.AgentMessage.Input;
import io.jmpi.launcher.remote.AgentMessage.InputTaken;
import io.jmpi.launcher.remote.AgentMessage.OutputTaken;
import io.jmpi.launcher.remote.AgentMessage.Printed;
import io.jmpi.launcher.remote.AgentMessage.Start;
import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;

/** The bytes of an {@link AgentMessage}: the name of its type, then its fields. */
final class AgentCodec {
    private AgentCodec() {}

    static byte[] encode(AgentMessage message) {
        FieldWriter out = new FieldWriter();
        out.text(message.getClass().getSimpleName());
        switch (message) {
            case Start(Assignment assignment) -> write(assignment, out);
            case Input(byte[] bytes) -> out.bytes(bytes);
            case OutputTaken(int bytes) -> out.number(bytes);
            case Hello(String version) -> out.text(version);
            case Printed(int rank, Stream stream, byte[] bytes) -> {
                out.number(rank);
                out.choice(stream);
                out.bytes(bytes);
            }
            case Exited exited -> write(exited, out);
            case Failed(int exitCode, String cause) -> {
                out.number(exitCode);
                out.text(cause);
            }
            case Beat _, End _, InputTaken _, Done _ -> {}
        }
        return out.written();
    }

    /** Throws {@link IllegalArgumentException} if the bytes are no message. */
    static AgentMessage decode(byte[] bytes) {
        FieldReader in = new FieldReader(bytes);
        return switch (in.text()) {
            case "Beat" -> new Beat();
            case "Start" -> new Start(readAssignment(in));
            case "Input" -> new Input(in.bytes());
            case "OutputTaken" -> new OutputTaken(in.smallNumber());
            case "End" -> new End();
            case "Hello" -> new Hello(in.text());
            case "Printed" -> new Printed(in.smallNumber(), in.choice(Stream.class), in.bytes());
            case "InputTaken" -> new InputTaken();
            case "Exited" ->
                new Exited(in.smallNumber(), in.smallNumber(), in.flag() ? new Crash(in.text(), in.text()) : null);
            case "Failed" -> new Failed(in.smallNumber(), in.text());
            case "Done" -> new Done();
            default -> throw new IllegalArgumentException("a message is of no known type");
        };
    }

    private static void write(Exited exited, FieldWriter out) {
        Crash crash = exited.crash();
        out.number(exited.rank());
        out.number(exited.status());
        out.flag(crash != null);
        if (crash != null) {
            out.text(crash.summary());
            out.text(crash.trace());
        }
    }

    private static void write(Assignment assignment, FieldWriter out) {
        out.number(assignment.jobId());
        out.flag(assignment.bindsToCores());
        out.list(assignment.terminals(), out::choice);
        out.number(assignment.failureLimit().toMillis());
        out.list(assignment.shares(), share -> {
            write(share.task(), out);
            out.list(share.seats(), seat -> {
                out.number(seat.rank());
                out.map(seat.variables(), out::text);
            });
        });
    }

    private static Assignment readAssignment(FieldReader in) {
        return new Assignment(
                in.number(),
                in.flag(),
                Set.copyOf(in.list(() -> in.choice(Stream.class))),
                Duration.ofMillis(in.number()),
                in.list(() -> new Share(readTask(in), in.list(() -> new Seat(in.smallNumber(), in.map(in::text))))));
    }

    private static void write(AppContext task, FieldWriter out) {
        Program program = task.program();
        out.text(program.java());
        out.list(program.jvmOptions(), out::text);
        out.text(program.classPath());
        out.choice(program.form());
        out.text(program.target());
        out.list(program.arguments(), out::text);
        out.text(task.directory().toString());
        out.flag(task.directoryIsDefault());
        out.map(task.variables(), out::text);
        out.map(task.classes(), out::bytes);
    }

    private static AppContext readTask(FieldReader in) {
        Program program = new Program(
                in.text(), in.list(in::text), in.text(), in.choice(Program.Form.class), in.text(), in.list(in::text));
        return new AppContext(program, Path.of(in.text()), in.flag(), in.map(in::text), in.map(in::bytes));
    }
}
