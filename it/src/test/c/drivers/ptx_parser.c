/* Turns the text of a module into instructions. It leaves the checking of types to ptxas, which the tests also run. */
#include <ctype.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ptx.h"

enum { MAX_REGISTERS = 512, MAX_LABELS = 64, NEWEST_VERSION = 88, UNDEFINED = -1 };

struct parser {
    const char *next;
    int line;
    char token[PTX_MAX_NAME]; /* the one that has yet to be taken; empty at the end */
    struct ptx_kernel *kernel;
    struct {
        char name[PTX_MAX_NAME];
        int instruction;
    } labels[MAX_LABELS];
    int label_count;
    char *log;
    size_t log_size;
    jmp_buf refusal;
};

static _Noreturn void refuse(struct parser *p, const char *problem, const char *subject) {
    snprintf(p->log, p->log_size, "line %d; error: %s '%s'", p->line, problem, subject);
    longjmp(p->refusal, 1);
}

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '%';
}

static void advance(struct parser *p) {
    while (isspace((unsigned char)*p->next) || strncmp(p->next, "//", 2) == 0) {
        p->line += *p->next == '\n';
        p->next += *p->next == '/' ? strcspn(p->next, "\n") : 1;
    }
    size_t length = *p->next ? 1 : 0;
    while (is_in_word(*p->next) && is_in_word(p->next[length])) {
        length++;
    }
    if (length >= PTX_MAX_NAME) {
        refuse(p, "a word is too long after", p->token);
    }
    *(char *)mempcpy(p->token, p->next, length) = '\0';
    p->next += length;
}

static bool accept(struct parser *p, const char *token) {
    bool found = strcmp(p->token, token) == 0;
    if (found) {
        advance(p);
    }
    return found;
}

static void expect(struct parser *p, const char *token) {
    if (!accept(p, token)) {
        refuse(p, "expected", token);
    }
}

static void take_word(struct parser *p, char word[PTX_MAX_NAME]) {
    if (!is_in_word(p->token[0])) {
        refuse(p, "expected a word, not", p->token);
    }
    strcpy(word, p->token);
    advance(p);
}

static uint64_t take_number(struct parser *p) {
    char *end;
    uint64_t number = strtoull(p->token, &end, 0);
    if (!isdigit((unsigned char)p->token[0]) || *end) {
        refuse(p, "expected an integer, not", p->token);
    }
    advance(p);
    return number;
}

static int find_register(const struct ptx_kernel *kernel, const char *name) {
    for (int i = 0; i < kernel->register_count; i++) {
        if (strcmp(kernel->registers[i].name, name) == 0) {
            return i;
        }
    }
    return UNDEFINED;
}

static int declare(struct parser *p, const char *name, bool constant, uint64_t value) {
    struct ptx_kernel *kernel = p->kernel;
    if (find_register(kernel, name) != UNDEFINED || kernel->register_count == MAX_REGISTERS) {
        refuse(p, "cannot declare", name);
    }
    struct ptx_register *declared = &kernel->registers[kernel->register_count];
    *declared = (struct ptx_register){.constant = constant, .value = value};
    snprintf(declared->name, sizeof declared->name, "%s", name);
    return kernel->register_count++;
}

static int take_source(struct parser *p) {
    char name[PTX_MAX_NAME];
    strcpy(name, p->token);
    int index = find_register(p->kernel, name);
    if (index != UNDEFINED) {
        advance(p);
        return index;
    }
    if (!isdigit((unsigned char)name[0])) {
        refuse(p, "unknown symbol", name);
    }
    return declare(p, name, true, take_number(p));
}

static int take_register(struct parser *p) {
    int index = take_source(p);
    if (index <= PTX_BLOCK_INDEX || p->kernel->registers[index].constant) {
        refuse(p, "expected a register, not", p->kernel->registers[index].name);
    }
    return index;
}

/* Returns 0 for anything but an untyped or unsigned word, such as ".b32". */
static int bytes_of(const char *type) {
    static const char *const sizes[] = {"8", "16", "32", "64"};
    for (int i = 0; i < 4 && type[0] == '.' && (type[1] == 'b' || type[1] == 'u'); i++) {
        if (strcmp(type + 2, sizes[i]) == 0) {
            return 1 << i;
        }
    }
    return 0;
}

static void parse_parameter(struct parser *p) {
    struct ptx_kernel *kernel = p->kernel;
    char type[PTX_MAX_NAME], name[PTX_MAX_NAME];
    expect(p, ".param");
    size_t alignment = accept(p, ".align") ? take_number(p) : 0;
    take_word(p, type);
    take_word(p, name);
    size_t size = (size_t)bytes_of(type);
    if (size == 0 || kernel->parameter_count == PTX_MAX_PARAMETERS) {
        refuse(p, "cannot declare", name);
    }
    alignment = alignment ?: size;
    if (accept(p, "[")) {
        size *= take_number(p);
        expect(p, "]");
    }
    size_t offset = (kernel->parameter_bytes + alignment - 1) / alignment * alignment;
    kernel->parameters[kernel->parameter_count].offset = offset;
    kernel->parameters[kernel->parameter_count++].size = size;
    kernel->parameter_bytes = offset + size;
    if (kernel->parameter_bytes > PTX_MAX_PARAMETER_BYTES) {
        refuse(p, "the parameters exceed 4 KiB with", name);
    }
    declare(p, name, true, offset);
}

static void parse_registers(struct parser *p) {
    char type[PTX_MAX_NAME], name[PTX_MAX_NAME], numbered[2 * PTX_MAX_NAME];
    take_word(p, type);
    if (bytes_of(type) == 0 && strcmp(type, ".pred") != 0) {
        refuse(p, "unknown type", type);
    }
    do {
        take_word(p, name);
        if (accept(p, "<")) {
            for (uint64_t i = 0, count = take_number(p); i < count; i++) {
                snprintf(numbered, sizeof numbered, "%s%d", name, (int)i);
                declare(p, numbered, false, 0);
            }
            expect(p, ">");
        } else {
            declare(p, name, false, 0);
        }
    } while (accept(p, ","));
    expect(p, ";");
}

static int label_of(struct parser *p, const char *name) {
    for (int i = 0; i < p->label_count; i++) {
        if (strcmp(p->labels[i].name, name) == 0) {
            return i;
        }
    }
    if (p->label_count == MAX_LABELS) {
        refuse(p, "too many labels at", name);
    }
    strcpy(p->labels[p->label_count].name, name);
    p->labels[p->label_count].instruction = UNDEFINED;
    return p->label_count++;
}

static void parse_address(struct parser *p, struct ptx_instruction *access) {
    expect(p, "[");
    access->base = take_source(p);
    access->offset = accept(p, "+") ? take_number(p) : 0;
    expect(p, "]");
}

static void parse_data(struct parser *p, struct ptx_instruction *access) {
    if (access->length == 1) {
        access->registers[0] = take_register(p);
        return;
    }
    for (int i = 0; i < access->length; i++) {
        expect(p, i == 0 ? "{" : ",");
        access->registers[i] = take_register(p);
    }
    expect(p, "}");
}

/* Returns false unless the opcode is the prefix, then perhaps a vector's length, and then a type. */
static bool parse_access(struct parser *p, const char *opcode, const char *prefix, enum ptx_kind kind,
                         struct ptx_instruction *access) {
    if (strncmp(opcode, prefix, strlen(prefix)) != 0) {
        return false;
    }
    const char *shape = opcode + strlen(prefix);
    access->kind = kind;
    access->length = strncmp(shape, ".v2", 3) == 0 ? 2 : strncmp(shape, ".v4", 3) == 0 ? 4 : 1;
    access->bytes = bytes_of(access->length == 1 ? shape : shape + 3);
    if (access->bytes == 0 || access->bytes * access->length > 16) {
        return false;
    }
    (kind == PTX_STORE ? parse_address : parse_data)(p, access);
    expect(p, ",");
    (kind == PTX_STORE ? parse_data : parse_address)(p, access);
    return true;
}

static void parse_operands(struct parser *p, const char *opcode, struct ptx_instruction *instruction) {
    const struct ptx_operation *operation = ptx_find_operation(opcode);
    if (operation) {
        instruction->kind = PTX_COMPUTE;
        instruction->compute = operation->compute;
        instruction->registers[0] = take_register(p);
        for (int i = 1; i <= operation->sources; i++) {
            expect(p, ",");
            instruction->registers[i] = take_source(p);
        }
    } else if (strcmp(opcode, "bra.uni") == 0) {
        char label[PTX_MAX_NAME];
        take_word(p, label);
        instruction->kind = PTX_BRANCH;
        instruction->target = label_of(p, label);
    } else if (strcmp(opcode, "ret") == 0) {
        instruction->kind = PTX_RETURN;
    } else if (strcmp(opcode, "trap") == 0) {
        instruction->kind = PTX_TRAP;
    } else if (!parse_access(p, opcode, "ld.param", PTX_LOAD_PARAMETER, instruction)
               && !parse_access(p, opcode, "ld.global", PTX_LOAD, instruction)
               && !parse_access(p, opcode, "st.global", PTX_STORE, instruction)) {
        refuse(p, "unknown opcode", opcode);
    }
}

static void parse_statement(struct parser *p) {
    struct ptx_kernel *kernel = p->kernel;
    struct ptx_instruction instruction = {.line = p->line, .guard = PTX_NO_GUARD};
    if (accept(p, "@")) {
        instruction.negated = accept(p, "!");
        instruction.guard = take_register(p);
    }
    char word[PTX_MAX_NAME];
    take_word(p, word);
    if (instruction.guard == PTX_NO_GUARD && accept(p, ":")) {
        int label = label_of(p, word);
        if (p->labels[label].instruction != UNDEFINED) {
            refuse(p, "duplicate label", word);
        }
        p->labels[label].instruction = kernel->instruction_count;
        return;
    }
    parse_operands(p, word, &instruction);
    expect(p, ";");
    kernel->instructions[kernel->instruction_count++] = instruction;
}

static void resolve_branches(struct parser *p) {
    for (int i = 0; i < p->kernel->instruction_count; i++) {
        struct ptx_instruction *branch = &p->kernel->instructions[i];
        if (branch->kind == PTX_BRANCH) {
            int label = branch->target;
            branch->target = p->labels[label].instruction;
            if (branch->target == UNDEFINED) {
                refuse(p, "unknown label", p->labels[label].name);
            }
        }
    }
}

static void parse_header(struct parser *p) {
    int major, minor, target;
    expect(p, ".version");
    if (sscanf(p->token, "%d.%d", &major, &minor) != 2 || 10 * major + minor > NEWEST_VERSION) {
        refuse(p, "unsupported version", p->token);
    }
    advance(p);
    expect(p, ".target");
    if (sscanf(p->token, "sm_%d", &target) != 1 || target > 70) {
        refuse(p, "a device of sm_70 cannot run the target", p->token);
    }
    advance(p);
    expect(p, ".address_size");
    expect(p, "64");
}

static void parse_entry(struct parser *p) {
    expect(p, ".visible");
    expect(p, ".entry");
    take_word(p, p->kernel->name);
    expect(p, "(");
    do {
        parse_parameter(p);
    } while (accept(p, ","));
    expect(p, ")");
    expect(p, ".reqntid");
    p->kernel->threads = (unsigned)take_number(p);
    if (accept(p, ".minnctapersm")) {
        take_number(p);
    }
    expect(p, "{");
    while (!accept(p, "}")) {
        (accept(p, ".reg") ? parse_registers : parse_statement)(p);
    }
    resolve_branches(p);
}

static bool parse_module(struct parser *p) {
    if (setjmp(p->refusal)) {
        return false;
    }
    declare(p, "%tid.x", false, 0);
    declare(p, "%ctaid.x", false, 0);
    advance(p);
    parse_header(p);
    parse_entry(p);
    if (p->token[0]) {
        refuse(p, "expected the end, not", p->token);
    }
    return true;
}

struct ptx_kernel *ptx_parse(const char *text, char *log, size_t log_size) {
    size_t statements = 1;
    for (const char *c = text; *c; c++) {
        statements += *c == ';';
    }
    struct ptx_kernel *kernel = calloc(1, sizeof *kernel);
    kernel->registers = calloc(MAX_REGISTERS, sizeof *kernel->registers);
    kernel->instructions = calloc(statements, sizeof *kernel->instructions);
    struct parser parser = {.next = text, .line = 1, .kernel = kernel, .log = log, .log_size = log_size};
    if (parse_module(&parser)) {
        return kernel;
    }
    free(kernel->registers);
    free(kernel->instructions);
    free(kernel);
    return NULL;
}
