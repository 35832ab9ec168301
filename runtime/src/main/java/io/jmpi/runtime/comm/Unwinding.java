package io.jmpi.runtime.comm;

import java.io.IOException;
import java.io.InputStream;
import java.lang.StackWalker.StackFrame;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LookupSwitchInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.classfile.instruction.TableSwitchInstruction;
import java.lang.classfile.instruction.ThrowInstruction;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds out whether the calling thread closes something because an exception is propagating.
 *
 * <p>Java does not tell {@code close} why it is called. But a compiler emits two calls for a try-with-resources or a
 * {@code finally} block: one on the normal path, and one in an exception handler that then rethrows. The stack says
 * which instruction each caller is at, and the caller's class file says which of the two that is. This takes many
 * milliseconds, so it is only done for a close that is slow or has failed.
 */
public final class Unwinding {
    /** Enough for the wrappers that may lie between a resource and the block that closes it. */
    private static final int CALLERS = 16;

    private final CodeAttribute code;
    private final Map<Integer, Instruction> instructions = new HashMap<>();

    /** Where in its method a call lies. */
    private enum CodePath {
        /** In a handler that will rethrow. */
        EXCEPTIONAL,
        /**
         * At the normal end of a block whose handler makes the same call. The frames below it do not matter.
         */
        NORMAL,
        /** Anywhere else, as in a wrapper whose caller decides. */
        PLAIN
    }

    private Unwinding(CodeAttribute code) {
        this.code = code;
        int index = 0;
        for (CodeElement element : code) {
            if (element instanceof Instruction instruction) {
                instructions.put(index, instruction);
                index += instruction.sizeInBytes();
            }
        }
    }

    /**
     * Whether a caller of that class's {@code close} is in a handler that will rethrow. False if that cannot be told.
     */
    public static boolean isUnderWay(Class<?> closing) {
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.dropWhile(frame -> frame.getDeclaringClass() != closing)
                        .skip(1)
                        .limit(CALLERS)
                        .flatMap(frame ->
                                codeOf(frame)
                                        .map(code -> new Unwinding(code).pathOf(frame.getByteCodeIndex()))
                                        .stream())
                        .filter(path -> path != CodePath.PLAIN)
                        .findFirst()
                        .equals(Optional.of(CodePath.EXCEPTIONAL)));
    }

    private static Optional<CodeAttribute> codeOf(StackFrame frame) {
        String name = "/" + frame.getClassName().replace('.', '/') + ".class";
        try (InputStream file = frame.getDeclaringClass().getResourceAsStream(name)) {
            return file == null
                    ? Optional.empty()
                    : ClassFile.of().parse(file.readAllBytes()).methods().stream()
                            .filter(method -> method.methodName().equalsString(frame.getMethodName())
                                    && method.methodType().equalsString(frame.getDescriptor()))
                            .findFirst()
                            .flatMap(method -> method.findAttribute(Attributes.code()));
        } catch (IOException | IllegalArgumentException unreadable) {
            return Optional.empty();
        }
    }

    private CodePath pathOf(int call) {
        // An agent may have rewritten the class as it was loaded, so that the index means nothing in the file.
        if (!(instructions.get(call) instanceof InvokeInstruction invoke)) {
            return CodePath.PLAIN;
        }
        if (rethrowsAfter(call)) {
            return CodePath.EXCEPTIONAL;
        }
        boolean hasTwin = instructions.entrySet().stream()
                .anyMatch(other -> other.getValue() instanceof InvokeInstruction twin
                        && twin.method().equals(invoke.method())
                        && rethrowsAfter(other.getKey()));
        return hasTwin ? CodePath.NORMAL : CodePath.PLAIN;
    }

    /** Whether only an exception leads to this call, and every path from it ends by throwing. */
    private boolean rethrowsAfter(int call) {
        BitSet later = reachableFrom(call);
        List<Instruction> rest = later.stream().mapToObj(instructions::get).toList();
        return !later.intersects(reachableFrom(0))
                && rest.stream().noneMatch(ReturnInstruction.class::isInstance)
                && rest.stream().anyMatch(ThrowInstruction.class::isInstance);
    }

    /** The instructions that can run from this one on, if nothing throws. */
    private BitSet reachableFrom(int start) {
        BitSet reached = new BitSet();
        ArrayDeque<Integer> pending = new ArrayDeque<>(List.of(start));
        while (!pending.isEmpty()) {
            int index = pending.remove();
            Instruction instruction = instructions.get(index);
            if (instruction != null && !reached.get(index)) {
                reached.set(index);
                pending.addAll(successorsOf(instruction, index + instruction.sizeInBytes()));
            }
        }
        return reached;
    }

    private List<Integer> successorsOf(Instruction instruction, int next) {
        return switch (instruction) {
            case ReturnInstruction _, ThrowInstruction _ -> List.of();
            case BranchInstruction branch ->
                branch.opcode() == Opcode.GOTO || branch.opcode() == Opcode.GOTO_W
                        ? List.of(code.labelToBci(branch.target()))
                        : List.of(code.labelToBci(branch.target()), next);
            case TableSwitchInstruction table -> targetsOf(table.cases(), table.defaultTarget());
            case LookupSwitchInstruction lookup -> targetsOf(lookup.cases(), lookup.defaultTarget());
            default -> List.of(next);
        };
    }

    private List<Integer> targetsOf(List<SwitchCase> cases, Label otherwise) {
        return Stream.concat(cases.stream().map(SwitchCase::target), Stream.of(otherwise))
                .map(code::labelToBci)
                .toList();
    }
}
