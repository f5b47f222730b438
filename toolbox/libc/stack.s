# The steps that move the stack pointer. All threads share that global, so each puts its own back.
	.globaltype __stack_pointer, i32
	.functype linux (i32, i32, i32, i32, i32, i32, i32) -> (i32)
	.import_module linux, vsh
	.import_name linux, linux
	.functype __vsh_run_thread (i32) -> ()
	.functype __vsh_run_interrupt () -> ()

	.section .text.__vsh_enter_host,"",@
	.globl __vsh_enter_host
__vsh_enter_host:
	.functype __vsh_enter_host (i32, i32, i32, i32, i32, i32, i32) -> (i32)
	.local i32
	global.get __stack_pointer
	local.set 7
	local.get 0
	local.get 1
	local.get 2
	local.get 3
	local.get 4
	local.get 5
	local.get 6
	call linux
	local.get 7
	global.set __stack_pointer
	end_function

# The host starts a thread here. What the thread is to do lies at the top of its stack.
	.section .text.vsh_thread,"",@
	.globl vsh_thread
vsh_thread:
	.functype vsh_thread (i32) -> ()
	local.get 0
	global.set __stack_pointer
	local.get 0
	call __vsh_run_thread
	end_function

# The host interrupts the running thread here. A leaf function may be using 128 bytes below the pointer.
	.section .text.vsh_interrupt,"",@
	.globl vsh_interrupt
vsh_interrupt:
	.functype vsh_interrupt () -> ()
	.local i32
	global.get __stack_pointer
	local.tee 0
	i32.const 128
	i32.sub
	global.set __stack_pointer
	call __vsh_run_interrupt
	local.get 0
	global.set __stack_pointer
	end_function
